// Times in the viewer's zone. The shell draws every page again when that changes.
import { duration, UNKNOWN } from "./format";
import { OWN_ZONE, zoneChoice } from "./prefs";

export function zone(): string {
  return zoneChoice.value || OWN_ZONE;
}

let hubAheadMs = 0;

/** A laptop's clock may be wrong, so the present is the hub's. */
export function noteHubTime(seconds: number): void {
  const aheadMs = seconds * 1000 - Date.now();
  hubAheadMs = Math.abs(aheadMs) > 5000 ? aheadMs : 0;
}

export function now(): number {
  return Math.floor((Date.now() + hubAheadMs) / 1000);
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** "2026-03-01 14:30:00". */
export function fullTime(seconds: number | null | undefined): string {
  if (seconds == null) return UNKNOWN;
  const timeZone = zone();
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("en-US", {
      timeZone,
      hourCycle: "h23",
      year: "numeric",
      month: "2-digit",
      day: "2-digit",
      hour: "2-digit",
      minute: "2-digit",
      second: "2-digit",
    });
  formats.set(timeZone, format);
  const part = Object.fromEntries(
    format.formatToParts(seconds * 1000).map(({ type, value }) => [type, value]),
  ) as Record<Intl.DateTimeFormatPartTypes, string>;
  return `${part.year}-${part.month}-${part.day} ${part.hour}:${part.minute}:${part.second}`;
}

/** "Mar 1". */
export function dayLabel(seconds: number): string {
  const text = fullTime(seconds);
  const month = Number(text.slice(5, 7)) - 1;
  return `${"JanFebMarAprMayJunJulAugSepOctNovDec".slice(month * 3, month * 3 + 3)} ${Number(text.slice(8, 10))}`;
}

/** "14:30" today, "Mar 1 14:30" this year, and else with the year. */
export function shortTime(seconds: number | null | undefined): string {
  if (seconds == null) return UNKNOWN;
  const text = fullTime(seconds);
  const today = fullTime(now());
  if (text.slice(0, 4) !== today.slice(0, 4)) return text.slice(0, 16);
  return (
    (text.slice(0, 10) === today.slice(0, 10) ? "" : `${dayLabel(seconds)} `) + text.slice(11, 16)
  );
}

/** "Mar 1 14:30 – 15:00". An end on another day has its date, even if that is today. */
export function shortSpan(from: number, to: number): string {
  const [start, end] = [fullTime(from), fullTime(to)];
  const clock = end.slice(11, 16);
  if (start.slice(0, 16) === end.slice(0, 16)) return shortTime(from);
  if (start.slice(0, 10) === end.slice(0, 10)) return `${shortTime(from)} – ${clock}`;
  return `${shortTime(from)} – ${shortTime(to) === clock ? `${dayLabel(to)} ${clock}` : shortTime(to)}`;
}

/** "2026-03-01 14:30 to 2026-03-02 14:30 (1d)". */
export function spanLabel(from: number, to: number): string {
  return `${fullTime(from).slice(0, 16)} to ${fullTime(to).slice(0, 16)} (${duration(to - from)})`;
}

/** Reads what an input of the type datetime-local holds. NaN if it is no time. */
export function parseTime(text: string): number {
  const asUtc = (wall: string): number => Date.parse(`${wall.replace(" ", "T")}Z`) / 1000;
  const wanted = asUtc(text);
  let guess = wanted;
  // The second pass mends a guess that fell on the other side of a change of the clocks.
  for (let pass = 0; pass < 2 && !Number.isNaN(guess); pass++)
    guess += wanted - asUtc(fullTime(guess));
  return guess;
}
