// The list of jobs, and a job's page.
import assert from "node:assert/strict";
import { api, given, scene, settled } from "../browser.mjs";

/** Waits until the list has these jobs, in this order. */
function lists(page, { items }) {
  assert.ok(items.length > 0);
  return page.waitForFunction(
    (ids) =>
      [...document.querySelectorAll("tbody td:first-child a")]
        .map((link) => link.textContent)
        .join() === ids,
    items.map(({ id }) => id).join(),
  );
}

function says(region, text) {
  return region.getByText(text).first().waitFor();
}

/** The figures in a live job's sentences move on, but not their first words. */
const opening = (text) => text.split(/\d/)[0].slice(0, 40);

scene("the hub filters, sorts and pages the list, by what the URL has", async (open) => {
  const page = await open("admin", "jobs?sort=id&expand=true");
  const first = await api("admin", "jobs?sort=id&expand=true&limit=50");
  await lists(page, first);
  await page.getByRole("button", { name: "Next" }).click();
  await page
    .getByRole("link", { name: first.items[0].id, exact: true })
    .waitFor({ state: "detached" });
  assert.match(page.url(), /cursor=/);

  const { user } = first.items.find(({ state }) => state === "RUNNING");
  await page.getByRole("searchbox", { name: "User" }).fill(user);
  await page.getByRole("combobox", { name: "State" }).selectOption("running");
  await page.getByRole("button", { name: /^Job/ }).click();
  await lists(page, await api("admin", `jobs?user=${user}&state=running&reverse=true&expand=true`));
  assert.doesNotMatch(page.url(), /cursor=/);
  await page.reload();
  assert.equal(await page.getByRole("searchbox", { name: "User" }).inputValue(), user);
  await page.getByRole("searchbox", { name: "Node" }).fill("n[");
  await says(page, "is not a list of nodes");
});

scene("a starved job has its advice, and charts that move and zoom together", async (open) => {
  const [{ run, user }] = (await api("admin", "jobs?search=few_cores&verdict=starved")).items;
  const report = await api("admin", `jobs/${run}`);
  const page = await open("admin", `jobs/${run}`);
  for (const text of [report.headline, report.evidence, report.advice])
    await says(page.getByRole("region", { name: "Verdict" }), opening(text));
  const map = page.getByRole("figure", { name: /of each GPU/ }).locator(".u-over");
  await map.waitFor();
  await settled(page);
  await map.hover({ position: { x: 300, y: 10 } });
  await page.getByRole("figure", { name: /^CPU/ }).locator(".legend b").first().waitFor();
  const { x, y } = await map.boundingBox();
  await page.mouse.down();
  await page.mouse.move(x + 600, y + 10, { steps: 3 });
  await page.mouse.up();
  await page.waitForURL(/from=\d+&to=\d+/);
  const [from, to] = /from=(\d+)&to=(\d+)/.exec(page.url()).slice(1).map(Number);
  assert.ok(from > report.start && Math.abs((to - from) / report.elapsed - 0.3) < 0.06);
  await page.locator(`a[href$="from=${from - 60}&to=${to + 60}&show=log"]`).waitFor();

  const other = await open(user === "user01" ? "user02" : "user01", `jobs/${run}`);
  await says(other, /There is no job .* that you may see/);
  assert.equal(await other.getByText(report.name).count(), 0);
});

scene("the heat map opens on what shows a hang, or a straggler", async (open) => {
  for (const [search, name] of [
    ["deadlock", /^States of each GPU/],
    ["slow_gpu", /^Power of each GPU/],
  ]) {
    const [{ run }] = (await api("admin", `jobs?search=${search}&state=running`)).items;
    await (await open("admin", `jobs/${run}`)).getByRole("figure", { name }).waitFor();
  }
});

scene("a pending job says why it waits, on a phone too", async (open) => {
  const { items } = await api("admin", "jobs?state=pending");
  const { id, user } = items.find((job) => job.user in given.tokens && !job.tasks);
  const { reason, priority } = await api(user, `why/${id}`);
  const page = await open(user, `jobs/${id}`, { viewport: { width: 390, height: 800 } });
  for (const text of [reason.code, reason.meaning, reason.advice, priority.value && "Priority "])
    if (text) await says(page.getByRole("region", { name: "Why it waits" }), text);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
});
