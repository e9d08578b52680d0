// Against real Slurm, with logins through MUNGE. tests/lab/test_main_job.py starts bob's job.
import assert from "node:assert/strict";
import { test } from "node:test";
import { given, newPage, settled } from "./browser.mjs";

const { job, nodes } = given;

/** A test whose body gets a page that has followed that user's link from `sweat web`. */
function as(user, name, body) {
  test(name, async () => {
    const faults = [];
    const page = await newPage(faults);
    await page.goto(given.links[user]);
    const shown = user === "root" ? "root (admin)" : user;
    await page.locator(".topbar").getByText(shown, { exact: true }).waitFor();
    await body(page).finally(() => page.context().close());
    assert.deepEqual(faults, []);
  });
}

const section = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();
const confirm = (page, name) =>
  page.getByRole("dialog").getByRole("button", { name, exact: true }).click();

as("bob", "a user follows their starved job from the overview to its advice", async (page) => {
  const links = page.getByRole("table", { name: "Running jobs" }).getByRole("link");
  await links.first().waitFor();
  assert.deepEqual(await links.allTextContents(), [`${job.id} ${job.name}`]);
  await links.click();
  const verdict = page.getByRole("region", { name: "Verdict" });
  await verdict.getByRole("heading", { name: /^starved.*waited for input/i }).waitFor();
  await verdict.getByText(job.advice.split(/\d/)[0]).waitFor();
  for (const name of [/^Utilisation of each GPU/, /^Memory/])
    await page.getByRole("figure", { name }).waitFor();
});

as("carol", "another user of the same account can neither list nor open it", async (page) => {
  for (const [view, text] of [
    [`jobs/${job.id}`, /There is no job .* that you may see/],
    [`jobs?search=${job.name}`, "No jobs"],
    [`jobs/${job.run}`, /There is no job .* that you may see/],
  ]) {
    await page.goto(new URL(`#/${view}`, page.url()).href);
    await page.getByText(text).waitFor();
    assert.ok(!(await page.getByRole("main").textContent()).includes(job.name));
  }
});

as("root", "an admin changes nodes and range, and attaches and detaches an alert", async (page) => {
  const lines = page.getByRole("figure", { name: /^GPU utilisation/ }).getByRole("listitem");
  await section(page, "Monitoring");
  await lines.nth(2).waitFor();
  await page.getByRole("button", { name: "Choose nodes" }).click();
  await page.getByRole("checkbox", { name: nodes[1] }).uncheck();
  await confirm(page, "Show");
  await page.getByRole("list", { name: "Chosen nodes" }).getByText(nodes[2]).waitFor();
  await Promise.all([
    page.waitForResponse(async (response) => {
      if (!response.url().includes("/query?")) return false;
      const { since, until } = await response.json().catch(() => ({}));
      return until - since >= 3600;
    }),
    page.getByRole("button", { name: "1h", exact: true }).click(),
  ]);
  await page.reload();
  await lines.first().waitFor();
  await settled(page);
  assert.deepEqual(await lines.allTextContents(), [nodes[0], nodes[2]]);
  await page.getByRole("button", { name: "1h", pressed: true }).waitFor();

  await section(page, "Alerts");
  await page.getByRole("table", { name: "Rules" }).getByRole("link", { name: given.rule }).click();
  await page.getByRole("button", { name: "Attach", exact: true }).click();
  await page.getByRole("dialog").getByLabel("Target").fill("user:bob");
  await confirm(page, "Attach");
  const firing = page.getByRole("table", { name: "Pending or firing" });
  await firing
    .getByRole("row", { name: /^firing/ })
    .getByText(job.name)
    .waitFor();
  await page.getByRole("button", { name: "Detach user:bob" }).click();
  await confirm(page, "Detach");
  await page.getByText("Not attached", { exact: true }).waitFor();
});
