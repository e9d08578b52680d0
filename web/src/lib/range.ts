// The time range. Once chosen it is in the URL, and goes along from page to page.
import { setParams, useRoute, type Params } from "./route";
import { now } from "./time";

export const PRESETS = {
  "5m": 300,
  "15m": 900,
  "1h": 3600,
  "6h": 21600,
  "1d": 86400,
  "7d": 604800,
  "30d": 2592000,
};

export type Preset = keyof typeof PRESETS;

/** A preset ends at the present, and moves with it. */
export type Range = { preset: Preset } | { preset?: undefined; from: number; to: number };

const LAST_S = 6_000_000_000;
const SETTLED_S = 120;

/** The viewer's choice, or undefined if they have made none. */
export function useChosenRange(): Range | undefined {
  const { params } = useRoute();
  const preset = params.get("range") ?? "";
  const from = Math.floor(Number(params.get("from")));
  const to = Math.ceil(Number(params.get("to")));
  if (from > 0 && to > from && to < LAST_S) return { from, to };
  return Object.hasOwn(PRESETS, preset) ? { preset: preset as Preset } : undefined;
}

export function useRange(fallback: Preset): Range {
  return useChosenRange() ?? { preset: fallback };
}

/** For a link. undefined is no choice. */
export function rangeLink(range: Range | undefined): Params {
  if (!range || range.preset) return { range: range?.preset, from: null, to: null };
  return { range: null, from: Math.floor(range.from), to: Math.ceil(range.to) };
}

export function setRange(range: Range | undefined): void {
  setParams({ ...rangeLink(range), cursor: null });
}

/** For the API. */
export function rangeParams(range: Range): Params {
  return range.preset ? { since: range.preset } : { since: range.from, until: range.to };
}

export function rangeSpan(range: Range): [from: number, to: number] {
  return range.preset ? [now() - PRESETS[range.preset], now()] : [range.from, range.to];
}

/** How often a chart is worth loading: once a pixel or so is new. Only late frames change the past. */
export function rangeEveryS(range: Range): number {
  const [from, to] = rangeSpan(range);
  return Math.max((to - from) / 1000, to < now() - SETTLED_S ? SETTLED_S : 0);
}
