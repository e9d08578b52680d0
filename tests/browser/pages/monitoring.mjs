// The Monitoring page, held against the API.
import assert from "node:assert/strict";
import { api, scene, settled } from "../browser.mjs";

const card = (page, name) => page.getByRole("region", { name, exact: true });
const legend = (page, name) => card(page, name).locator(".legend li");
const values = (page, name) => card(page, name).locator(".legend b").allTextContents();
const params = (page) => new URLSearchParams(page.url().split("?")[1]);
const pressed = (page) =>
  page.getByRole("group", { name: "Time range" }).locator("[aria-pressed=true]");
const mean = (figures) => figures.reduce((sum, figure) => sum + figure) / figures.length;

/** Points at a part of a chart's width. */
async function point(page, name, part) {
  const plot = card(page, name).locator(".u-over");
  await plot.scrollIntoViewIfNeeded();
  const { x, y, width } = await plot.boundingBox();
  await page.mouse.move(x + width * part, y + 40, { steps: 2 });
}

const xids = (await api("admin", "events?kind=xid&since=1d")).items;
const [lost] = (await api("admin", "findings?kind=gpu_lost")).items;
const [ailing] = lost.nodes;

scene("nodes and range are chosen, and the range goes along to other pages", async (open) => {
  const page = await open("admin", "monitoring");
  await settled(page);
  assert.equal(await pressed(page).textContent(), "5m");

  await page.getByRole("button", { name: "Choose nodes" }).click();
  await page.getByRole("button", { name: "None" }).click();
  await page.getByRole("button", { name: "Show", exact: true }).click();
  await page.getByText("Choose at least one node.").waitFor();
  for (const name of ["sim02", "sim09"]) await page.getByRole("checkbox", { name }).check();
  await page.getByRole("button", { name: "Show", exact: true }).click();
  await legend(page, "GPU power").getByText("sim09").waitFor();

  await page.getByRole("button", { name: "Add metrics" }).click();
  await page.getByLabel("Search metrics").fill("cpu.util");
  await page.getByRole("checkbox", { name: "cpu.util" }).check();
  await page.getByRole("button", { name: "Show", exact: true }).click();
  await legend(page, "cpu.util").getByText("sim09").waitFor();

  const { width } = await card(page, "GPU power").locator(".u-over").boundingBox();
  for (const [range, seconds] of Object.entries({ "30d": 2592000, "1h": 3600 })) {
    const asked = page.waitForResponse(new RegExp(`gpu.power.*since=${range}`));
    await page.getByRole("button", { name: range }).click();
    const { period } = await (await asked).json();
    assert.ok(seconds / period <= width && seconds / period > width / 3, `${range} by ${period}`);
  }
  await page.reload();
  await legend(page, "cpu.util").getByText("sim09").waitFor();
  await settled(page);
  for (const name of ["GPU utilisation", "GPU memory in use", "GPU temperature", "GPU power"])
    assert.deepEqual(await legend(page, name).allTextContents(), ["sim02", "sim09"]);
  await page.getByRole("button", { name: "Remove sim02" }).click();
  await page.getByRole("button", { name: "Remove sim09", disabled: true }).waitFor();

  await settled(page);
  await point(page, "GPU utilisation", 0.25);
  await page.mouse.down();
  await point(page, "GPU utilisation", 0.5);
  await page.mouse.up();
  await page.waitForURL(/from=/);
  const [from, to] = ["from", "to"].map((name) => Number(params(page).get(name)));
  const { time } = await api("admin", "status");
  assert.ok(Math.abs(to - from - 900) < 20 && Math.abs(time - to - 1800) < 120, page.url());

  const log = page.waitForRequest(new RegExp(`events\\?node=sim09&since=${from}&until=${to}`));
  await page.getByLabel("Chosen nodes").getByRole("link").click();
  await log;
  const jobs = page.waitForRequest(new RegExp(`jobs\\?(?!.*node=).*since=${from}&until=${to}`));
  await page.getByLabel("Sections").getByRole("link", { name: "Jobs" }).click();
  await jobs;
});

scene("all charts read out the API's figures at one cursor, with a GPU lost", async (open) => {
  const from = Math.ceil(lost.start / 60) * 60 + 120;
  const page = await open("admin", `monitoring?nodes=${ailing}&from=${from}&to=${from + 100}`);
  const span = `since=${from + 50}&until=${from + 60}`;
  const read = async (metric, stat = "mean") =>
    (
      await api("admin", `query?metric=${metric}&node=${ailing}&stat=${stat}&${span}`)
    ).items.flatMap((series) => series.values);
  const queue = (await api("admin", `queue?${span}&points=10`)).items;
  const queued = (name) => queue.find(({ labels }) => labels.name === name).values[0];
  assert.equal((await read("gpu.power")).length, 3);
  const expected = {
    "GPU utilisation": [mean(await read("gpu.util"))],
    "GPU memory in use": [
      (100 * mean(await read("gpu.mem_used"))) / mean(await read("gpu.mem_total")),
    ],
    "GPU temperature": [Math.max(...(await read("gpu.temperature", "max")))],
    "GPU power": [mean(await read("gpu.power"))],
    "Running and pending jobs": ["running", "pending"].map(queued),
    "CPU allocation": ["cpus_allocated", "cpu_count"].map(queued),
  };
  async function check() {
    await card(page, "CPU allocation").locator(".legend b").first().waitFor();
    for (const [name, figures] of Object.entries(expected)) {
      const shown = await values(page, name);
      for (const [at, figure] of figures.entries())
        assert.ok(Math.abs(parseFloat(shown[at]) - figure) <= 0.5, `${name}: ${shown}, ${figure}`);
    }
  }
  await settled(page);
  await point(page, "GPU utilisation", 0.55);
  await check();

  await page.mouse.move(0, 0);
  await card(page, "CPU allocation").locator(".legend b").first().waitFor({ state: "detached" });
  for (let step = 0; step < 5; step++)
    await card(page, "GPU power").getByRole("figure").press("ArrowLeft");
  await check();
});

scene("an Xid is marked at its time, and leads to the log and a gap", async (open) => {
  const xid = xids.find(({ gpu }) => gpu === lost.gpus[0]);
  const time = Math.round(xid.time);
  const page = await open(
    "admin",
    `monitoring?nodes=${ailing}&from=${time - 300}&to=${time + 900}`,
  );
  await settled(page);
  await card(page, "Findings and Xids").getByText(`Xid ${xid.xid}`).waitFor();
  const mark = card(page, "GPU power").getByTitle(`Xid ${xid.xid}, ${xid.gpu}`);
  const plot = await card(page, "GPU power").locator(".u-over").boundingBox();
  const { x, width } = await mark.boundingBox();
  assert.ok(Math.abs(x + width / 2 - (plot.x + plot.width / 4)) < 10);
  await mark.click();
  await card(page, "Log").getByText(xid.text).waitFor();
  await page.waitForURL((url) => !url.hash.includes("show="));

  await point(page, "GPU power", 0.75);
  await legend(page, "GPU power").locator("b").first().waitFor();
  const lines = await legend(page, "GPU power").allTextContents();
  assert.deepEqual(
    lines.filter((line) => !line.endsWith(" W")),
    [`${xid.gpu}–`],
  );
});

scene("an empty chart says why, and charts refresh by button and by themselves", async (open) => {
  const page = await open("admin", "monitoring?nodes=sim01,gone&from=1000000&to=1003600");
  await settled(page);
  await page.getByText("There is no node gone.").waitFor();
  assert.match(
    await card(page, "GPU power").textContent(),
    /No data availableReadings are kept only since/,
  );
  assert.match(await card(page, "CPU allocation").textContent(), /No data available.*Slurm/);

  const loads = () => page.waitForResponse(/gpu.power.*since=5m/);
  await page.getByLabel(/^Auto/).selectOption("off");
  await Promise.all([loads(), page.getByRole("button", { name: "5m", exact: true }).click()]);
  await Promise.all([loads(), page.getByRole("button", { name: "Refresh" }).click()]);
  await settled(page);
  await page.getByLabel(/^Auto/).selectOption("10s");
  await Promise.all([loads(), page.clock.setSystemTime(Date.now() + 600_000)]);
});

scene("a user gets a line for each of their own jobs", async (open) => {
  const { items } = await api("admin", "jobs?state=running&expand=true");
  const { user, id } = items.find((job) => job.gpu_count && job.user <= "user08");
  const own = (await api(user, "jobs?since=5m&expand=true")).items.map((job) => `job ${job.id}`);
  const page = await open(user, "monitoring?nodes=sim01");
  await settled(page);
  const lines = await legend(page, "GPU memory in use").allTextContents();
  assert.ok(lines.includes(`job ${id}`) && lines.every((line) => own.includes(line)), `${lines}`);
  assert.equal(await page.getByRole("figure").count(), 6);
});
