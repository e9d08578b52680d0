// What the browser tests share. tests/harness/browser.py runs them, and says what they are given.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, settled } from "../../web/chromium.js";

export { settled };
export const given = JSON.parse(process.env.SWEAT_GIVEN);

const browser = await launch();
after(() => browser.close());

/** A page in a fresh profile. Whatever the browser complains of is added to faults. */
export async function newPage(faults, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1366, height: 800 },
    timezoneId: "UTC",
    ...options,
  });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!/^(blob:)?https?:\/\/(127\.0\.0\.1|localhost)[:/]/.test(request.url()))
      faults.push(`asked for ${request.url()}`);
  });
  return page;
}

/**
 * A test. Its body gets open(who, view, options), which gives a page at a view such as "jobs/12",
 * for a name among the given tokens. It fails on any error in a page, or breach of its policy.
 */
export function scene(name, body) {
  test(name, async () => {
    const faults = [];
    await body(async (who, view, options = {}) => {
      const page = await newPage(faults, {
        extraHTTPHeaders: { Authorization: `Bearer ${given.tokens[who]}` },
        ...options,
      });
      await page.goto(`${given.url}/#/${view}`);
      return page;
    }).finally(() => Promise.all(browser.contexts().map((context) => context.close())));
    assert.deepEqual(faults, []);
  });
}

/** What the API gives that caller, to hold a page against. path is under api/v1/. */
export async function api(who, path) {
  const response = await fetch(`${given.url}/api/v1/${path}`, {
    headers: { Authorization: `Bearer ${given.tokens[who]}` },
  });
  assert.equal(response.status, 200, path);
  return response.json();
}

/** The body of the table with that label: for each row, its cells' text by their headings. */
export async function rowsOf(page, label) {
  const table = page.getByRole("table", { name: label, exact: true });
  return table.evaluate(({ tHead, tBodies }) => {
    const texts = (row) => [...row.cells].map((cell) => cell.textContent.trim());
    const headings = texts(tHead.rows[0]);
    return [...tBodies[0].rows].map((row) =>
      Object.fromEntries(texts(row).map((text, at) => [headings[at], text])),
    );
  });
}

/** The cluster is live, so a page is held against the very answer that it got. */
export async function answerTo(page, pattern, act) {
  const answered = page.waitForResponse(pattern);
  await act();
  return (await answered).json();
}

/** A page at no view yet, that refreshes only when told to. */
export async function still(open, who, options) {
  const page = await open(who, "no/such/page", options);
  await page.getByLabel(/^Auto/).selectOption("off");
  return page;
}

export const visit = (page, name) => () => page.getByRole("link", { name, exact: true }).click();
export const fits = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
