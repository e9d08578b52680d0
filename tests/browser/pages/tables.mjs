// Capacity, shares and the ledger. ../accounts.mjs has their rarer figures.
import assert from "node:assert/strict";
import { answerTo, api, fits, rowsOf, scene, settled, still, visit } from "../browser.mjs";

scene("capacity has the hub's figures, for each choice", async (open) => {
  const page = await still(open, "user01", { viewport: { width: 390, height: 800 } });
  async function check(title, pattern, act, scale = 1) {
    const { bands, types } = await answerTo(page, pattern, act);
    await page.getByRole("heading", { name: title }).waitFor();
    const rows = (await rowsOf(page, "Capacity")).map(Object.values);
    const figures = (cells, key) =>
      cells.map((cell) => (cell.total ? Math.floor(cell[key] / scale).toLocaleString("en") : "–"));
    for (const [name, key] of Object.entries({ Idle: "available", Running: "running" }))
      assert.deepEqual(
        rows.find(([label]) => label.startsWith(name)).slice(1),
        figures(bands, key),
      );
    assert.ok(rows.at(-1)[0].startsWith(types.at(-1).name));
    assert.deepEqual(rows.at(-1).slice(1), figures(types.at(-1).bands, "total"));
  }
  const choose = (name, value) => () => page.getByRole("combobox", { name }).selectOption(value);

  await check("GPUs, by the job's time limit", /v1\/cluster/, visit(page, "Capacity"));
  const [reservation] = (await api("user01", "cluster")).reservations;
  assert.equal((await rowsOf(page, "Reservations"))[0].Name, `${reservation.name} maintenance`);
  assert.ok(await fits(page));
  await check("GPUs for whole-node jobs", /jobs=whole/, choose("Jobs", "whole"));
  await check("GiB of memory of GPU nodes", /unit=memory/, choose("Count", "memory"), 2 ** 30);

  const [{ name }] = (await api("user01", "partitions")).items;
  await page.getByRole("button", { name: "Partitions" }).click();
  await page.getByRole("checkbox", { name, exact: true }).check();
  const apply = () => page.getByRole("button", { name: "Apply" }).click();
  await check("GiB of memory", /partition=/, apply, 2 ** 30);
  assert.ok(page.url().endsWith(`#/capacity?jobs=whole&unit=memory&partition=${name}`));

  await choose("Count", "gpus")();
  await choose("Nodes", "cpu")();
  await page.getByText("These partitions have no CPU nodes for whole-node jobs.").waitFor();
});

scene(
  "a user's shares start with their account, and the tree leads to the others",
  async (open) => {
    const page = await still(open, "user01", { viewport: { width: 390, height: 800 } });
    const { accounts } = await answerTo(page, /shares\?.*since=30d/, visit(page, "Shares"));
    await page.getByText("GPU-hours are from").waitFor();
    const own = accounts.find(({ members }) => members.some(({ user }) => user === "user01"));
    await page.getByText(own.meaning).waitFor();
    assert.deepEqual(
      (await rowsOf(page, "Accounts")).map((row) => [row.Account, row.Used]),
      accounts.map((each) => [each.account, `${(each.cluster_usage * 100).toFixed(2)}%`]),
    );
    const [me, ...others] = await rowsOf(page, `Members of ${own.account}`);
    assert.equal(me.User, "user01 you");
    assert.ok(me.Lost !== "–" && others.length && others.every((row) => row.Lost === "–"));
    assert.ok(await fits(page));
    await visit(page, own.parent)();
    assert.ok((await rowsOf(page, `Sub-accounts of ${own.parent}`)).length > 1);
  },
);

scene("the ledger has each grouping, and its rows lead to their jobs", async (open) => {
  const page = await still(open, "admin");
  await visit(page, "Ledger")();
  for (const heading of ["Account", "Partition", "GPU type", "Node"]) {
    const by = heading.toLowerCase().replace(" ", "-");
    const { items } = await answerTo(page, new RegExp(`ledger\\?by=${by}`), () =>
      page.getByRole("group", { name: "Group by" }).getByText(heading).click(),
    );
    await page.locator("th", { hasText: heading }).waitFor();
    const rows = await rowsOf(page, "Ledger");
    assert.deepEqual(
      rows.map((row) => row[heading]),
      [...items.map(({ name }) => name ?? "(not held)"), "(all)"],
    );
    assert.ok(Math.abs(rows[0].Lost - items[0].lost_seconds / 3600) < 0.051, rows[0].Lost);
  }
  const link = page.getByRole("table", { name: "Ledger" }).getByRole("link").first();
  assert.equal(
    await link.getAttribute("href"),
    `#/jobs?node=${await link.textContent()}&sort=lost&range=7d`,
  );

  const own = await open("user01", "ledger?range=1d", { viewport: { width: 390, height: 800 } });
  await settled(own);
  const names = (await rowsOf(own, "Ledger")).map((row) => row.User);
  assert.ok(names.includes("(others)") && names.every((name) => /^(user01|\(.*\))$/.test(name)));
  assert.ok(await fits(own));
});
