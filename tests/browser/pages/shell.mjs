// What is around every page.
import assert from "node:assert/strict";
import { given, scene, settled } from "../browser.mjs";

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
  let bytes = 0;
  for (const file of ["", "app.js", "app.css", "icon.svg"]) {
    const { headers } = await fetch(`${given.url}/${file}`);
    assert.equal(headers.get("content-encoding"), "gzip");
    bytes += Number(headers.get("content-length"));
    assert.match(
      headers.get("content-security-policy"),
      /^default-src 'none'; script-src 'self' 'sha256-[\w+/]+=';/,
    );
  }
  assert.ok(bytes > 10_000 && bytes < 150_000, String(bytes));
  const page = await open("admin", "no/such/page");
  await page.getByText("There is no such page").waitFor();
});
