// The overview.
import assert from "node:assert/strict";
import { answerTo, api, fits, rowsOf, scene, settled, still, visit } from "../browser.mjs";

const sum = (numbers) => numbers.reduce((all, number) => all + (number ?? 0), 0);
const tile = (page, label) => page.locator(".tile", { hasText: label }).locator("strong");
const cursor = (page) => page.getByRole("link", { name: /^GPU \S+, / });
const cellsOf = (map) =>
  map.nodes.flatMap(({ name, gpus }) =>
    gpus.map(([index, state, job]) => ({ name: `${name}:${index}`, state, job: map.jobs[job] })),
  );

/** Goes to the overview, and gives the answers from which it was drawn. */
async function arrive(page) {
  // The demo's hub is young, so the states are asked for again from the start of its records.
  const answers = ["states\\?since=\\d{10}", "map", "findings", "jobs"].map(async (name) => [
    /\w+/.exec(name)[0],
    await (await page.waitForResponse(new RegExp(`v1/${name}\\b`))).json(),
  ]);
  await visit(page, "Overview")();
  const got = Object.fromEntries(await Promise.all(answers));
  await settled(page);
  return got;
}

/** The page's own request is answered with the hub's status, changed. */
async function withStatus(page, who, changes) {
  const json = { ...(await api(who, "status")), ...changes };
  await page.route("**/v1/status", (route) => route.fulfill({ json }));
  await answerTo(page, /v1\/status/, () => page.getByRole("button", { name: "Refresh" }).click());
  await settled(page);
  return json;
}

scene("its figures, cells and findings are the hub's", async (open) => {
  const page = await still(open, "admin");
  const { gpus, jobs, jobs_ended: ended, allocation } = await withStatus(page, "admin", {});
  const { states, map, findings, jobs: running } = await arrive(page);

  const { free, down, unknown, suspended } = states.total.states;
  const held = sum(Object.values(states.total.states)) - sum([free, down, unknown, suspended]);
  for (const [label, figure] of Object.entries({
    "Did work": `${Math.round(100 * (1 - states.total.lost_seconds / held))}%`,
    "GPUs allocated": allocation.gpus_allocated,
    "CPUs allocated": allocation.cpus_allocated,
    "Running jobs": jobs.RUNNING,
    "Pending jobs": jobs.PENDING,
    "Completed jobs": ended.COMPLETED,
  }))
    assert.equal(await tile(page, label).textContent(), String(figure), label);
  assert.match(
    await page.locator(".overview-headline").textContent(),
    new RegExp(`^${gpus.working} of ${allocation.gpu_count} GPUs .*${gpus.starved} starved`),
  );
  assert.deepEqual(
    (await rowsOf(page, "Running jobs")).map(({ Job, Now }) => [Job, Now]),
    running.items.map((job) => [`${job.id} ${job.name}`, job.state_now]),
  );

  // The last window may not be known yet.
  await page.getByRole("figure").press("Shift+ArrowLeft");
  const stacked = await page.getByRole("figure").locator(".legend b").allTextContents();
  assert.ok(stacked.length > 4);
  assert.equal(Math.round(sum(stacked.map(Number))), allocation.gpu_count);

  await cursor(page).focus();
  for (const { name, state } of cellsOf(map)) {
    const [label, painted, wanted] = await page.evaluate((state) => {
      const { activeElement: cell, body } = document;
      const pen = cell.parentNode.firstChild.getContext("2d");
      const [r, g, b] = pen.getImageData(cell.offsetLeft + 2, cell.offsetTop + 9, 1, 1).data;
      const hex = `#${((1 << 24) | (r << 16) | (g << 8) | b).toString(16).slice(1)}`;
      return [cell.ariaLabel, hex, getComputedStyle(body).getPropertyValue(`--state-${state}`)];
    }, state);
    assert.deepEqual([label, painted], [`GPU ${name}, ${state}`, wanted]);
    await page.keyboard.press("ArrowRight");
  }

  await visit(page, `Show all ${findings.items.length}`)();
  await page.getByText("Show fewer").waitFor();
  const shown = await page.locator(".findings li").allTextContents();
  assert.equal(shown.length, findings.items.length);
  findings.items.forEach(({ evidence }, at) => assert.ok(shown[at].includes(evidence.slice(1))));
  const costs = (await page.locator(".findings b").allTextContents()).map(parseFloat);
  assert.ok(costs[0] > 0 && costs.every((cost, at) => !(cost > costs[at - 1])), String(costs));
});

scene("a starved job's advice is a click away, or a few keys", async (open) => {
  const page = await still(open, "admin");
  async function expectAdvice(id) {
    const verdict = page.getByRole("region", { name: "Verdict" });
    const { advice } = await api("admin", `jobs/${id}`);
    await verdict
      .getByRole("heading", { name: /^starved/ })
      .first()
      .waitFor();
    // Its figures move with the live cluster.
    const words = (text) => text.toLowerCase().replace(/[^a-z]/g, "");
    assert.ok(words(await verdict.textContent()).includes(words(advice)), advice);
    assert.match(await page.locator("h1").textContent(), new RegExp(id));
  }

  const { jobs } = await arrive(page);
  const { id, name } = jobs.items.find((job) => job.verdict === "starved");
  await visit(page, `${id} ${name}`)();
  await expectAdvice(id);

  const { map } = await arrive(page);
  const cells = cellsOf(map);
  const at = cells.findIndex(({ state, job }) => state === "starved" && job.id === id);
  await cursor(page).focus();
  for (let step = 0; step < at; step++) await page.keyboard.press("ArrowRight");
  await page.getByRole("status").getByText(`job ${id} ${name}`).waitFor();
  const position = await cursor(page).evaluate((cell) => ({
    x: cell.offsetLeft + 5,
    y: cell.offsetTop + 5,
  }));
  await page.keyboard.press("Enter");
  await expectAdvice(id);

  await arrive(page);
  await page.locator(".gpu-map canvas").click({ position, force: true });
  await expectAdvice(id);
});

scene("a dip leads to its jobs and nodes, and a state to its GPUs", async (open) => {
  const page = await still(open, "admin");
  const { map } = await arrive(page);
  const { x, y, width } = await page.locator(".u-over").boundingBox();
  const ledger = await answerTo(page, /v1\/ledger/, async () => {
    await page.mouse.move(x + width * 0.6, y + 40);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.8, y + 40, { steps: 3 });
    await page.mouse.up();
  });
  const [range] = /from=\d+&to=\d+/.exec(page.url());
  assert.ok(ledger.jobs.length > 0 && ledger.until - ledger.since < 3600);
  assert.deepEqual(
    (await rowsOf(page, "The jobs that lost most")).map(({ Job }) => Job),
    ledger.jobs.map(({ id }) => id),
  );
  const pending = page.getByRole("link", { name: /^Pending jobs/ });
  assert.equal(await pending.getAttribute("href"), "#/jobs?state=pending");

  await page.getByRole("button", { name: /^hung/ }).click();
  await page.getByRole("button", { name: /^hung/, pressed: true }).waitFor();
  assert.match(page.url(), /only=hung/);
  const hung = cellsOf(map).filter(({ state }) => state === "hung");
  const nodes = [...new Set(hung.map(({ name }) => name.split(":")[0]))];
  assert.deepEqual(await page.locator(".gpu-map-name").allTextContents(), nodes);
  await cursor(page).press("n");
  assert.ok(page.url().endsWith(`#/nodes/${nodes[0]}?${range}`), page.url());
});

scene("a user sees the cluster on a phone, and only their own jobs", async (open) => {
  const page = await still(open, "user06", { viewport: { width: 390, height: 800 } });
  const { map } = await arrive(page);
  const held = cellsOf(map).filter(({ state }) => state === "held");
  await page.getByRole("button", { name: `held ${held.length}` }).waitFor();
  const text = await page.locator("main").textContent();
  assert.deepEqual(text.match(/user(?!06)\d\d/g), null);
  assert.match(await tile(page, "Did work").textContent(), /^\d+%$/);
  assert.ok(await fits(page));
});

scene("firing alerts are named, and lead to their rules", async (open) => {
  const page = await still(open, "admin");
  const isQuiet = async () => !(await api("admin", "alerts?status=firing")).items.length;
  for (let tries = 0; tries < 300 && (await isQuiet()); tries++) await page.waitForTimeout(200);
  const { items } = await answerTo(page, /v1\/alerts/, visit(page, "Overview"));
  const tags = page.getByRole("region", { name: "Firing alerts" }).locator("a.tag");
  const nameOf = ({ owner, rule }) => (owner ? `${owner}/${rule}` : rule);
  const [gravest] = ["critical", "warning", "info"].flatMap((level) =>
    items.filter(({ severity }) => severity === level),
  );
  assert.ok((await tags.first().textContent()).startsWith(gravest.severity));
  assert.equal(await tags.count(), Math.min(new Set(items.map(nameOf)).size, 6));
  await tags.filter({ hasText: `: ${nameOf(gravest)} ` }).click();
  assert.ok(page.url().endsWith(`#/alerts/${encodeURIComponent(nameOf(gravest))}`), page.url());
});

scene("what is not known is not shown as nothing", async (open) => {
  const page = await still(open, "admin");
  await page.getByRole("link", { name: "Overview" }).click();
  await withStatus(page, "admin", { gpus: { unknown: 48 } });
  await page.getByText("The state of every GPU is unknown now").waitFor();

  const hidden = { private: { jobs: true, nodes: true }, gpus: {}, allocation: {} };
  await withStatus(page, "admin", hidden);
  await page.getByText("Slurm keeps this private").first().waitFor();
  assert.equal(await tile(page, "Your running jobs").count(), 1);
  assert.equal(await page.locator(".gpu-map").count(), 0);

  const scheduler = { time: null, age: null, stale: true, error: null };
  await withStatus(page, "admin", { scheduler, gpus: {}, jobs: {}, allocation: {} });
  await page.evaluate(() => (location.hash = "#/?from=1000000000&to=1000003600"));
  await page.getByRole("region", { name: "GPU states" }).getByText("No data available").waitFor();
  assert.deepEqual(await page.locator(".tile > strong").allTextContents(), Array(6).fill("–"));
});
