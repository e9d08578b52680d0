// What is around every page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { api, fits, given, newPage, scene, settled } from "../browser.mjs";

test("a user logs in by their link, and every section fits their phone", async () => {
  const faults = [];
  const page = await newPage(faults, { viewport: { width: 360, height: 800 } });
  await page.goto(given.link);
  await page.locator(".topbar").getByText("user06").waitFor();
  const sections = await page.getByLabel("Sections").getByRole("link").all();
  assert.equal(sections.length, 8);
  for (const section of sections) {
    const name = await section.textContent();
    await section.click();
    await page.getByRole("heading", { level: 1, name }).waitFor();
    await settled(page);
    assert.doesNotMatch(await page.locator("main").innerText(), /undefined|NaN|No data av/, name);
    assert.ok(await fits(page), name);
  }
  await page.context().close();
  assert.deepEqual(faults, []);
});

scene("the theme and the zone are the viewer's, and are remembered", async (open) => {
  const page = await open("admin", "", { colorScheme: "dark", timezoneId: "Asia/Tokyo" });
  const theme = () => page.locator("html").getAttribute("data-theme");
  await page.getByText("Simulated cluster").waitFor();
  assert.equal(await theme(), "dark");
  assert.match(await page.getByLabel("Times in").locator(":checked").textContent(), /Asia\/Tokyo/);
  await page.getByLabel("Theme").selectOption("light");
  await page.getByLabel("Times in").selectOption("Europe/Oslo");
  await page.reload();
  assert.equal(await page.getByLabel("Times in").inputValue(), "Europe/Oslo");
  assert.equal(await theme(), "light");
});

scene(
  "a span has the day of its end, and the hub's own times are in the zone too",
  async (open) => {
    const { time } = await api("admin", "status");
    const page = await open("admin", "ledger", { timezoneId: "Asia/Kathmandu" });
    const wall = (seconds) =>
      new Date(seconds * 1000).toLocaleString("sv", { timeZone: "Asia/Kathmandu" });
    const { history_start: start } = await api("admin", "ledger");
    await page.getByText(`history starts at ${wall(start)}, and`).waitFor();

    const from = Math.floor(time / 60) * 60 - 3 * 86400;
    await page.goto(`${given.url}/#/ledger?from=${from}&to=${time}`);
    const name = new RegExp(`${wall(from).slice(11, 16)} – \\w+ \\d+ ${wall(time).slice(11, 16)}$`);
    await page.getByRole("button", { name, pressed: true }).waitFor();
  },
);

scene("a lost hub is plain to see, and so is its return", async (open) => {
  const page = await open("admin", "");
  await settled(page);
  await page.context().setOffline(true);
  await page.getByRole("button", { name: "Refresh" }).click();
  await page.getByRole("alert").getByText("Lost the hub").waitFor();
  await page.context().setOffline(false);
  await page.getByRole("button", { name: "Refresh" }).click();
  await page.getByText("Lost the hub").waitFor({ state: "detached" });
});

scene("all of it is under 150 KB, and its policy allows no other script", async (open) => {
  const page = await open("admin", "no/such/page");
  await page.getByText("There is no such page").waitFor();
  const files = await page.evaluate(() =>
    performance.getEntriesByType("resource").map(({ name }) => name),
  );
  let bytes = 0;
  for (const file of new Set([given.url, ...files.filter((url) => !url.includes("/api/"))])) {
    const { headers } = await fetch(file);
    assert.equal(headers.get("content-encoding"), "gzip");
    bytes += Number(headers.get("content-length"));
    assert.match(
      headers.get("content-security-policy"),
      /^default-src 'none'; script-src 'self' 'sha256-[\w+/]+=';/,
    );
  }
  assert.ok(bytes > 50_000 && bytes < 150_000, String(bytes));
});
