// The record of reclaiming, against the input of test_reclaims.py.
import assert from "node:assert/strict";
import { api, rowsOf, scene } from "./browser.mjs";

scene("the record has each step of a cancellation, within the range", async (open) => {
  const page = await open("admin", "alerts?view=reclaiming");
  const steps = (await rowsOf(page, "Audit record")).filter(
    (row) => row.Name === "<b>nap</b>" && row.Outcome !== "spared",
  );
  assert.deepEqual(
    steps.map((row) => `${row.Action}: ${row.Outcome}`),
    ["cancel: cancelled", "second warning: delivered", "warning: delivered"],
  );
  assert.match(steps[0].Why, /has been idle for/);
  await page.getByText("idle jobs are cancelled").waitFor();

  const { time } = (await api("admin", "reclaims")).items.at(-1);
  await page.goto(`${page.url()}&from=${time - 600}&to=${time - 1}`);
  await page.getByText("No entries").waitFor();
});

scene("a user sees only their own job, and why it is left alone", async (open) => {
  const page = await open("bob", "alerts?view=reclaiming");
  for (const table of ["On their way", "Audit record"]) {
    const [row, ...others] = await rowsOf(page, table);
    assert.deepEqual([row.Job, others], ["2", []]);
    assert.match(row.Why, /Interactive jobs are exempt/);
  }
});
