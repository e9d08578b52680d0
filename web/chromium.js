// The system's Chromium, for the browser tests and the screenshots.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launch() {
  const executablePath = process.env.PATH.split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find(existsSync);
  return chromium.launch({ executablePath });
}

/** Waits until the page has drawn all that it loads. */
export async function settled(page) {
  await page.waitForFunction(
    () => document.querySelector("h1") && !document.querySelector("[aria-busy], .busy"),
  );
}
