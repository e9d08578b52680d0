// What a viewer chooses for themselves. It stays in their browser, and out of the URLs they send.
import { Cell } from "./cell";

function preference(
  name: string,
  initial: string,
  isValid: (value: string) => boolean,
): Cell<string> {
  const key = `sweat.${name}`;
  const cell = new Cell(initial);
  try {
    const saved = localStorage.getItem(key);
    if (saved !== null && isValid(saved)) cell.value = saved;
    cell.watch(() => localStorage.setItem(key, cell.value));
  } catch {
    // The browser allows no storage, so the choice lasts as long as the page.
  }
  return cell;
}

function isZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone || "UTC";

/** "" is the browser's own. */
export const zoneChoice = preference("zone", "", isZone);
export const themeChoice = preference("theme", "auto", (value) => /^(light|dark)$/.test(value));

/** In seconds; "0" is never. */
export const refreshChoice = preference("refresh", "10", (value) => /^(0|10|30|60)$/.test(value));

export const theme = new Cell<"light" | "dark">("light");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme(): void {
  const isDark = themeChoice.value === "auto" ? prefersDark.matches : themeChoice.value === "dark";
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  theme.set(isDark ? "dark" : "light");
}

applyTheme();
themeChoice.watch(applyTheme);
prefersDark.addEventListener("change", applyTheme);

/** A colour of the style sheet, such as "state-idle", for drawing on a canvas. */
export function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
