// Figures for people. What is unknown is a dash, never a zero.
export const UNKNOWN = "–";

type Figure = number | null | undefined;

export function count(value: Figure, digits = 0): string {
  return value == null
    ? UNKNOWN
    : value.toLocaleString("en-US", {
        minimumFractionDigits: digits,
        maximumFractionDigits: digits,
      });
}

/** About three digits. */
function brief(value: number): string {
  return value.toLocaleString(
    "en-US",
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

/** Of a part from 0 to 1. */
export function percent(part: Figure): string {
  return part == null || Number.isNaN(part) ? UNKNOWN : `${Math.round(part * 100)}%`;
}

/** unit is a metric's. */
export function measure(value: Figure, unit: string): string {
  if (value == null) return UNKNOWN;
  if (unit.startsWith("bytes")) {
    const power = Math.max(0, Math.min(5, Math.floor(Math.log2(Math.abs(value)) / 10)));
    return `${brief(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power] ?? ""}${unit.slice(5)}`;
  }
  if (unit === "CPUs" && brief(value) === "1") return "1 CPU";
  if (unit === "W" && value >= 10_000) return `${brief(value / 1000)} kW`;
  return brief(value) + (unit === "%" ? unit : unit === "count" || !unit ? "" : ` ${unit}`);
}

/** GPU-hours, from GPU-seconds. A little does not read as none. */
export function hours(seconds: Figure): string {
  if (seconds && seconds > 0 && seconds < 180) return "<0.1";
  return seconds == null ? UNKNOWN : count(seconds / 3600, seconds < 360_000 ? 1 : 0);
}

/** The two largest units: "45s", "3h12m". */
export function duration(seconds: Figure): string {
  if (seconds == null) return UNKNOWN;
  const units: [string, number][] = [
    ["d", 86400],
    ["h", 3600],
    ["m", 60],
    ["s", 1],
  ];
  const whole = Math.max(0, Math.round(seconds));
  const at = units.findIndex(([, size]) => whole >= size);
  const [name, size] = units[at] ?? ["s", 1];
  const [nextName, nextSize] = (at >= 0 ? units[at + 1] : undefined) ?? ["", Infinity];
  const rest = Math.floor((whole % size) / nextSize);
  return `${Math.floor(whole / size)}${name}${rest ? `${rest}${nextName}` : ""}`;
}

export function plural(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** The hub's clauses and messages start in lower case and have no full stop. */
export function sentence(text: string): string {
  const first = /^[a-z]+[ ,]/.test(text) ? text.charAt(0).toUpperCase() : text.charAt(0);
  return first + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
}
