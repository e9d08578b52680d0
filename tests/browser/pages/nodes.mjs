// The list of nodes and a node's page, held against the API.
import assert from "node:assert/strict";
import { api, scene, settled } from "../browser.mjs";

const table = (page, name) => page.getByRole("table", { name, exact: true });
const column = (page, name, at) =>
  table(page, name).locator(`td:nth-child(${at})`).allTextContents();

async function lists(page, names) {
  await page.waitForFunction(
    (expected) =>
      [...document.querySelectorAll("td:first-child")].map((cell) => cell.textContent).join() ===
      expected,
    names.join(),
  );
}

const [lost] = (await api("admin", "findings?kind=gpu_lost")).items;
const [ailing] = lost.nodes;

scene("the hub searches, sifts, sorts and pages the list", async (open) => {
  const names = (await api("admin", "nodes")).items.map(({ name }) => name);
  const page = await open("admin", "nodes?range=6h");
  await settled(page);
  const troubles = await column(page, "Nodes", 3);
  assert.equal(troubles.length, names.length);
  assert.match(troubles[(await column(page, "Nodes", 1)).indexOf(ailing)], /GPU lost/);
  assert.ok(troubles[0] && !troubles.at(-1));

  await page.getByRole("button", { name: "Node", exact: true }).click();
  await lists(page, names);
  await page.goto(`${page.url()}&cursor=10`);
  await lists(page, names.slice(10));
  await page.getByRole("button", { name: "First" }).click();
  await page.getByLabel("Search nodes").fill("sim[02-04]");
  await lists(page, names.slice(1, 4));
  await page.getByLabel("Search nodes").fill("<b>none");
  await page.getByText("No nodes").waitFor();
  await page.getByLabel("Search nodes").fill("");
  await page.getByRole("button", { name: "Down or drained" }).click();
  const down = (await api("admin", "nodes")).items
    .filter((node) => node.down)
    .map(({ name }) => name);
  await lists(page, down);
  await page.getByRole("link", { name: "Chart these nodes" }).click();
  assert.ok(page.url().endsWith(`#/monitoring?range=6h&nodes=${down}`), page.url());
});

scene("a node's page has each GPU, its holder and health, and the log", async (open) => {
  const { gpus } = await api("admin", `nodes/${ailing}`);
  const { items: events } = await api("admin", `events?node=${ailing}&since=6h`);
  const page = await open("admin", `nodes/${ailing}?range=6h`, {
    viewport: { width: 390, height: 800 },
  });
  await settled(page);
  assert.deepEqual(
    await column(page, "GPUs", 1),
    gpus.map(({ name }) => name),
  );
  assert.deepEqual(
    await column(page, "GPUs", 3),
    gpus.map(({ jobs: [job] }) => (job ? `${job.id} ${job.user}` : "–")),
  );
  const health = await column(page, "GPUs", 10);
  const faults = events.filter(({ kind, cause }) => kind === "xid" && cause === "hardware");
  assert.ok(faults.length > 1);
  for (const [at, { name }] of gpus.entries()) {
    assert.equal(health[at].includes("lost"), lost.gpus.includes(name));
    assert.equal(health[at] === "ok", !faults.some(({ gpu }) => gpu === name));
  }
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);

  const log = page.getByRole("region", { name: "Log", exact: true });
  assert.deepEqual(
    await log.locator("code").allTextContents(),
    events.map(({ text }) => text),
  );
  await log.getByRole("button", { name: "slurmd" }).click();
  await log.getByText("Nothing was reported").waitFor();

  const [holder] = gpus.flatMap(({ jobs }) => jobs);
  await table(page, "GPUs").getByRole("link", { name: holder.id }).click();
  await page.getByRole("heading", { level: 1, name: holder.id }).waitFor();
  assert.equal(await page.getByRole("button", { name: "6h", pressed: true }).count(), 1);
});

scene("a user sees that GPUs are held, but not by whom or how", async (open) => {
  const { gpus } = await api("user01", `nodes/${ailing}`);
  assert.ok(gpus.some((gpu) => gpu.hidden_jobs));
  const page = await open("user01", `nodes/${ailing}`);
  await settled(page);
  assert.deepEqual(
    (await column(page, "GPUs", 3)).map((text) => text === "somebody else"),
    gpus.map((gpu) => gpu.hidden_jobs > 0),
  );
  assert.doesNotMatch(
    await page.locator("main").textContent(),
    /user(?!01)\d|Xid \d|No data available/,
  );
  await page.goto(page.url().replace(ailing, "gone"));
  await page.getByText("There is no node gone").waitFor();
});
