// Rules for alerts, from their making to their removal. ../reclaims.mjs has the record of reclaiming.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { api, given, rowsOf, scene, settled } from "../browser.mjs";

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const field = (page, label) => page.getByLabel(label, { exact: true });
const view = (page, name) => page.getByLabel("Views").getByRole("link", { name }).click();
const told = (page, text) => page.getByRole("status").filter({ hasText: text }).waitFor();

async function submit(page, action, values = {}) {
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(values)) await field(dialog, label).fill(value);
  await press(dialog, action);
}

async function act(page, button, values) {
  await press(page, button);
  await submit(page, button.split(" ")[0], values);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** Waits for the hub's words beside that field. */
const fault = (page, label, text) =>
  field(page, label).locator("..").getByRole("alert").filter({ hasText: text }).waitFor();

async function refreshUntil(page, locator) {
  for (let tries = 0; tries < 100 && !(await locator.count()); tries++) {
    await press(page, "Refresh");
    await locator
      .first()
      .waitFor({ timeout: 500 })
      .catch(() => {});
  }
  await locator.first().waitFor();
}

async function makeRule(page, channel) {
  await press(page, "New rule");
  await field(page.getByRole("dialog"), "Severity").selectOption("critical");
  const typed = { Name: "hung-job", Condition: "gpu.temperature > 5°C or", Tell: "pigeon:x" };
  await submit(page, "Add", { ...typed, Advice: "<b>air</b> it" });
  await fault(page, "Condition", "Expected the end");
  assert.equal(
    await page.evaluate(() => {
      const { value, selectionStart, selectionEnd } = document.activeElement;
      return value.slice(selectionStart, selectionEnd);
    }),
    "or",
  );
  await submit(page, "Add", { Condition: "gpu.temperature > 5" });
  await fault(page, "Tell", "webhook");
  await submit(page, "Add", { Tell: `${channel}/secret` });
  await fault(page, "Name", "There is a rule named hung-job already.");

  // Neither a lost hub nor a login that ends takes what was typed.
  await page.route("**/alerts/rules", (route) => route.abort(), { times: 1 });
  await submit(page, "Add", { Name: "warm" });
  await page.getByRole("dialog").getByText("The hub cannot be reached.").waitFor();
  await page.context().setExtraHTTPHeaders({});
  await submit(page, "Add");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.context().setExtraHTTPHeaders({ Authorization: `Bearer ${given.tokens.admin}` });
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await press(page, "New rule");
  await submit(page, "Add");
  await told(page, "added");
}

scene("an admin makes, tests, attaches, silences, detaches and removes a rule", async (open) => {
  const posts = [];
  const hook = createServer((request, response) => {
    posts.push(request.url);
    request.resume().on("end", () => response.writeHead(410, { Connection: "close" }).end());
  });
  await once(hook.listen(0, "127.0.0.1").unref(), "listening");
  const channel = `webhook:http://127.0.0.1:${hook.address().port}`;
  const rule = () => api("admin", "alerts/rules/warm");
  const page = await open("admin", "alerts");
  await makeRule(page, channel);

  await press(page, "Edit");
  await submit(page, "Save", { "Resolves at": "6", Tell: `${channel}/...\n` });
  await fault(page, "Resolves at", "above the rule's threshold");
  await submit(page, "Save", { "Resolves at": "4.5" });
  await page.getByText("at 4.5 °C, after 20s").waitFor();
  const { severity, threshold, advice, status } = await rule();
  assert.deepEqual(
    [severity, threshold, advice, status],
    ["critical", 5, "<b>air</b> it", "unattached"],
  );

  await press(page, "Attach");
  await submit(page, "Attach", { Target: "job:1" });
  await fault(page, "Target", "no job 1");
  await submit(page, "Attach", { Target: "node:sim01,nosuch" });
  await told(page, "The hub knows no node nosuch.");
  assert.deepEqual((await rule()).targets, ["node:sim01,nosuch"]);

  await act(page, "Test");
  await refreshUntil(page, page.getByRole("cell", { name: "failed" }));
  const delivery = (await rowsOf(page, "Deliveries")).at(-1);
  assert.deepEqual([delivery.To, posts[0]], [`${channel}/...`, "/secret"]);
  assert.match(delivery.Message, /410/);

  await view(page, "Now");
  await refreshUntil(page, page.getByText("4 firing, 0 pending"));
  const firing = (await rowsOf(page, "Pending or firing")).map((row) => row.GPU);
  assert.deepEqual(firing.sort(), ["sim01:0", "sim01:1", "sim01:2", "sim01:3"]);

  await press(page, "Silence");
  await submit(page, "Silence", { For: "0s", Comment: "<i>new fan</i>" });
  await fault(page, "For", "A silence needs a length");
  await submit(page, "Silence", { For: "1h" });
  assert.equal((await rowsOf(page, "Silences"))[0].Comment, "<i>new fan</i>");
  assert.equal((await rule()).status, "silenced");
  await act(page, "Unsilence cluster");
  assert.equal((await rule()).status, "firing");

  await act(page, "Detach node:sim01,nosuch");
  assert.deepEqual((await rule()).targets, []);
  await view(page, "History");
  await refreshUntil(page, page.getByText(/Resolved: .*detached/));
  await act(page, "Remove");
  const rows = await rowsOf(page, "Rules");
  assert.ok(rows.every((row) => row.Rule !== "warm"));
  const hot = rows.find((row) => row.Rule === "high-temperature");
  assert.deepEqual([hot.Severity, hot.Threshold], ["warning", "> 85 °C"]);
});

scene("a replay has the hub's figures, and leads to the job", async (open) => {
  const { time } = await api("admin", "status");
  const [from, to] = [time - 3600, time - 120];
  const page = await open("admin", `alerts/low-utilisation?from=${from}&to=${to}`);
  await view(page, "Replay");
  const replay = await api("admin", `alerts/replays/low-utilisation?since=${from}&until=${to}`);
  const [worst] = replay.alerts.sort((a, b) => b.gpu_seconds - a.gpu_seconds);
  const [first] = await rowsOf(page, "Replayed alerts");
  assert.equal(first["GPU-hours"], (worst.gpu_seconds / 3600).toFixed(1));
  await page.getByText(`${replay.alert_count} alerts`, { exact: true }).waitFor();
  assert.equal(
    await page.locator("tbody a").first().getAttribute("href"),
    `#/jobs/${worst.subjects[0].run}?from=${from}&to=${to}`,
  );

  await field(page, "Target").fill("rack:1");
  await press(page, "Run");
  await fault(page, "Target", "is not a target");
  await field(page, "Target").fill("user:nobody");
  await press(page, "Run");
  await page.getByText("0 alerts", { exact: true }).waitFor();
});

scene("a user on a phone is offered what is theirs to do", async (open) => {
  const page = await open("user01", "alerts", { viewport: { width: 390, height: 800 } });
  const rows = await rowsOf(page, "Rules");
  assert.equal(rows.find((row) => row.Rule === "silent-agent").Status, "hidden");
  await page.getByRole("link", { name: "silent-agent" }).click();
  await page.getByText("Hidden", { exact: true }).waitFor();
  assert.equal(await page.getByRole("main").getByRole("button").count(), 0);

  await page.goBack();
  await press(page, "New rule");
  await submit(page, "Add", { Name: "mine", Condition: "state == idle" });
  await told(page, "added");
  assert.ok(page.url().endsWith("#/alerts/user01%2Fmine"));
  await press(page, "Attach");
  await submit(page, "Attach", { Target: "cluster" });
  await fault(page, "Target", "Only admins choose that target");
  await submit(page, "Attach", { Target: "user:user01" });
  assert.equal((await rowsOf(page, "Attachments"))[0].Tells, "mail:owner");
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

  const other = await open("user02", "alerts/user01/mine");
  await other.getByText("There is no rule user01/mine").waitFor();
  const admin = await open("admin", "alerts/user01/mine");
  await settled(admin);
  await act(admin, "Detach user:user01");
  assert.deepEqual((await api("user01", "alerts/rules/mine")).attachments, []);
  await act(page, "Remove");
});
