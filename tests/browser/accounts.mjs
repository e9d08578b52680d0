// Shares and the ledger, against the input of test_accounts.py.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { given, rowsOf, scene, settled } from "./browser.mjs";

const hour = `from=${given.start}&to=${given.start + 3600}`;
const pick = (rows, ...keys) => rows.map((row) => keys.map((key) => row[key]));

scene("thousands of rows are found and sorted, and download as the command's CSV", async (open) => {
  const page = await open("admin", `ledger?${hour}`);
  const rows = await rowsOf(page, "Ledger");
  assert.deepEqual(pick([rows[0], rows.at(-1)], "User", "GPU-hours", "Idle", "Lost", "Cost"), [
    ["bob", "1.0", "1.0", "1.0", "2.00"],
    ["(all)", "3,010", "1.0", "1.0", "6,020.00"],
  ]);
  await page.getByText("25 of 3,009").waitFor();
  await page.getByText("at a cost of 6,020.00 EUR").waitFor();
  assert.deepEqual(pick(await rowsOf(page, "The jobs that lost most"), "Job", "Name", "Mostly"), [
    ["2", "<b>nap</b>", "idle"],
  ]);

  await page.getByRole("button", { name: "Show more" }).click();
  await page.getByText("225 of 3,009").waitFor();
  await page.getByRole("button", { name: "Working" }).click();
  await page.locator("tbody tr:first-child", { hasText: "alice" }).waitFor();
  await page.getByLabel("Find a row").fill("<IMG");
  await page.locator("tbody tr:first-child", { hasText: "<img src=x>" }).waitFor();

  const started = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download CSV" }).click();
  const csv = readFileSync(await (await started).path(), "utf8");
  assert.equal(csv, readFileSync(given.csv, "utf8"));
  assert.ok(csv.includes("\nuser,'=1+1,3600,") && csv.includes('\nuser,"\'-2,""x""",3600,'));
});

scene("shares tell inf, parent and the unknown apart, with the range's hours", async (open) => {
  const page = await open("admin", `shares?from=${given.start}&to=${given.start + 1800}`);
  await page.getByText("GPU-hours are from").waitFor();
  const tree = await rowsOf(page, "Accounts");
  const named = (...names) => names.map((name) => tree.find((row) => row.Account === name));
  assert.deepEqual(
    pick(named("idle", "flat", "phys", "new"), "Share", "Used", "LevelFS", "GPU-hours", "Lost"),
    [
      ["10.00%", "0.00%", "inf", "0.0", "0.0"],
      ["parent", "60.00%", "–", "0.0", "0.0"],
      ["20.00%", "20.00%", "2.000000", "0.5", "0.5"],
      ["10.00%", "–", "–", "1,504", "–"],
    ],
  );

  const own = await open("alice", `shares/phys?${hour}`);
  await own.getByText("GPU-hours are from").waitFor();
  await settled(own);
  assert.deepEqual(
    pick(await rowsOf(own, "Members of phys"), "User", "Partition", "Share", "Lost"),
    [
      ["alice you", "any", "50.00%", "0.0"],
      ["alice you", "long", "50.00%", "0.0"],
      ["bob", "any", "parent", "–"],
    ],
  );
});
