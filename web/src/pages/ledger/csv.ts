// The same bytes as `sweat ledger --csv`.
import { fullTime } from "../../lib/time";
import { FIGURES } from "./figures";
import type { LedgerAnswer } from "./types";

/** Controls but the line feed, and the marks that turn text around. */
const STEERING = /[^\P{Cc}\n]|[\p{Bidi_Control}\u2028\u2029]/gu;

function textCell(text: string): string {
  const escaped = text
    .replace(STEERING, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replace(/"/g, '""');
  // A spreadsheet would run it as a formula.
  const cell = /^[ \n]*[=+\-@]/.test(text) ? `'${escaped}` : escaped;
  // In many locales a semicolon is the separator.
  return /[,;"\n]/.test(text) ? `"${cell}"` : cell;
}

function csvOf({ items }: LedgerAnswer): string {
  const lines = [
    ["kind", "name", ...FIGURES.map(({ key }) => key)],
    ...items.map((row) => [
      row.kind,
      textCell(row.name ?? ""),
      ...FIGURES.map(({ of }) => of(row)),
    ]),
  ];
  return lines.map((cells) => `${cells.join(",")}\n`).join("");
}

export function download(ledger: LedgerAnswer): void {
  const day = (seconds: number): string => fullTime(seconds).slice(0, 10);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([csvOf(ledger)], { type: "text/csv;charset=utf-8" }));
  link.download = `ledger-by-${ledger.by}-${day(ledger.since)}-to-${day(ledger.until)}.csv`;
  link.click();
  // The browser may not have read it yet.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
