// Logging in and out. test_proxies.py sets up the hubs and the proxy.
import assert from "node:assert/strict";
import { test } from "node:test";
import { given, newPage } from "./browser.mjs";

const isIn = (page, user) => page.locator(".topbar").getByText(user, { exact: true }).waitFor();
const isOut = (page) => page.getByRole("heading", { name: "Log in to sweat" }).waitFor();
const logOut = (page) => page.getByRole("button", { name: "Log out" }).click();

async function visit(page, url) {
  await page.goto(url, { waitUntil: "commit" });
}

test("a link leads to the page that was wanted, and works once", async () => {
  const faults = [];
  const shared = await newPage(faults);
  const view = `${given.first}/#/jobs/12?range=1h`;
  await visit(shared, view);
  await shared.getByText("the page that you came for").waitFor();
  await shared.waitForFunction(() => localStorage.length);

  const page = await shared.context().newPage();
  await visit(page, given.alice);
  await isIn(page, "alice");
  assert.equal(page.url(), view);
  assert.equal(await page.evaluate(() => document.cookie), "");

  // A second hub on the same host leaves the first one's cookie alone.
  await visit(shared, `${given.second}/#${given.links.carol}`);
  await isIn(shared, "carol");
  await page.reload();
  await isIn(page, "alice");

  await logOut(page);
  await isOut(page);
  await visit(page, given.alice);
  await page.getByRole("alert").getByText("has been used").waitFor();
  await shared.reload();
  await isIn(shared, "carol");
  assert.deepEqual(faults, []);
});

test("under a prefix that is kept or stripped, with its slash or without", async () => {
  const faults = [];
  const page = await newPage(faults, { ignoreHTTPSErrors: true });
  const [kept, stripped] = ["node", "rnode"].map((kind) => `${given.portal}/${kind}/n1/8370`);
  for (const [url, user] of [
    [kept, "dave"],
    [stripped, "erin"],
  ]) {
    await visit(page, `${url}#${given.links[user]}&range=6h`);
    await isIn(page, user);
    assert.equal(page.url(), `${url}/#/?range=6h`);
  }
  const cookies = await page.context().cookies();
  assert.deepEqual(
    cookies.map((each) => [each.secure, each.httpOnly, each.sameSite]),
    [
      [true, true, "Strict"],
      [true, true, "Strict"],
    ],
  );
  await logOut(page);
  await isOut(page);
  await visit(page, `${kept}/`);
  await isIn(page, "dave");
  assert.deepEqual(faults, []);
});

test("behind a site's sign-on there is no link, and Log out is the site's", async () => {
  const faults = [];
  const page = await newPage(faults, {
    ignoreHTTPSErrors: true,
    httpCredentials: { username: "bob", password: "password" },
    extraHTTPHeaders: { "X-Forwarded-User": "root" },
  });
  await visit(page, `${given.portal}/sweat#/nodes`);
  await isIn(page, "bob");
  assert.equal(page.url(), `${given.portal}/sweat/#/nodes`);

  // This stands in for a sign-on that has run out.
  await page.route("**/api/v1/*", (route) =>
    route.fulfill({ status: 302, headers: { Location: "/logout" } }),
  );
  await page.getByRole("button", { name: "Refresh" }).click();
  await page.locator(".banners").getByText("sign-on has ended").waitFor();
  await logOut(page);
  await page.getByText("Signed out of the site").waitFor();
  assert.deepEqual(faults, []);
});
