// For the jobs that test_job_page.py plants.
import assert from "node:assert/strict";
import { given, scene, settled } from "./browser.mjs";

/** The heat map's colour at a share of its width, so many pixels from its top. */
function shade(page, across, down) {
  return page.locator(".heat").evaluate(
    (heat, [across, down]) => {
      const { offsetLeft, offsetTop, offsetWidth } = heat.querySelector(".u-over");
      const context = heat.querySelector("canvas").getContext("2d");
      return context
        .getImageData(offsetLeft + across * offsetWidth, offsetTop + down, 1, 1)
        .data.join();
    },
    [across, down],
  );
}

scene("among 512 GPUs the straggler is on top, and a gap is not drawn", async (open) => {
  const page = await open("alice", "jobs/1");
  const map = page.getByRole("figure", { name: /of each GPU/ });
  const read = async (key) => {
    await map.press(key);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    return map.getByRole("status").textContent();
  };
  assert.match(await read("ArrowLeft"), /n40:3 \(straggler\)55%/);
  assert.equal(
    await page.getByRole("heading", { level: 1 }).textContent(),
    `Job 1 ${given.markup}`,
  );
  assert.match(await read("ArrowDown"), /n01:0 \(unused GPUs\)0%/);
  // Eight rows of 18 pixels are on top, and then come n00's.
  assert.match(await read("Shift+ArrowDown"), /n00:3 no data/);
  assert.equal(await shade(page, 0.75, 147), "0,0,0,0");
  assert.equal(await shade(page, 0.25, 147), await shade(page, 0.75, 400));
  assert.notEqual(await shade(page, 0.25, 9), await shade(page, 0.25, 147));
  await page.getByRole("table", { name: "GPUs" }).getByText("straggler").waitFor();
  await page.getByText("16 of 512").waitFor();
  const link = await page.getByRole("link", { name: "n07", exact: true }).getAttribute("href");
  assert.equal(link, `#/nodes/n07?from=${given.start - 60}&to=${given.start + 660}`);

  await page.getByRole("button", { name: "States" }).click();
  await page.getByRole("figure", { name: /^States/ }).waitFor();
  assert.match(await read("ArrowLeft"), /n40:3 \(straggler\)working/);
  assert.match(await read("Shift+ArrowDown"), /n00:2 unknown/);
});

scene("a requeued job has its Xid and its other run, and an array its tasks", async (open) => {
  const page = await open("alice", `jobs/2?from=${given.start + 350}&to=${given.start + 450}`);
  const map = page.getByRole("figure", { name: /of each GPU/ });
  await map.waitFor();
  await settled(page);
  await map.locator(".u-over").hover();
  await map.getByText("Xid 48 on a1:0").waitFor();
  await page.getByRole("table", { name: "Other runs" }).getByRole("link").click();
  await page.getByText("did not run in the chosen time range").waitFor();
  await page.getByText("requeued", { exact: true }).waitFor();

  await page.goto(`${given.url}/#/jobs?search=10`);
  await page
    .getByRole("row", { name: /10 \(2 tasks\)/ })
    .getByRole("link")
    .click();
  await page.getByRole("table", { name: "Tasks" }).getByRole("link", { name: "10_2" }).click();
  await page
    .getByRole("region", { name: "Verdict" })
    .getByRole("heading", { name: /^idle/i })
    .waitFor();
});

scene("a job without GPUs has its CPUs, and no verdict on GPUs", async (open) => {
  const page = await open("alice", "jobs/3");
  const chart = page.getByRole("figure", { name: /^CPU/ });
  await chart.locator(".u-over").hover();
  await chart.getByText("3.5 CPUs").first().waitFor();
  await page.getByRole("region", { name: "Storage" }).getByText("No data available").waitFor();
  assert.doesNotMatch(await page.getByRole("main").textContent(), /GPUs over time|GPU-\w+ lost/);
});
