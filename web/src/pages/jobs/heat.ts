// A heat map's cells: a row for each GPU, and a column for each step of time.
import { seriesName } from "../../chart/ChartCard";
import type { Cells } from "../../chart/data";
import { apiPath, request } from "../../lib/api";
import type { Params } from "../../lib/route";
import { STATES } from "../../lib/states";
import { shortTime } from "../../lib/time";
import type { List, QueryAnswer } from "../../lib/types";
import type { Timeline } from "./types";
import { gpuKey, type View } from "./view";

export interface Heat {
  /** By gpuKey. */
  rows: Map<string, Cells>;
  /** undefined if the cells are positions in STATES. */
  unit?: string;
  /** The start of the first column, the length of each, and how many there are. */
  since: number;
  step: number;
  columns: number;
  from: number;
  to: number;
  notes: string[];
}

/** The hub answers others between pages. */
const GPUS_PER_PAGE = 32;

async function allPages<T extends List<unknown>>(
  path: string,
  params: Params,
  signal: AbortSignal,
): Promise<[T, ...T[]]> {
  const page = await request<T>(path, { params, signal });
  return page.next
    ? [page, ...(await allPages<T>(path, { ...params, cursor: page.next }, signal))]
    : [page];
}

function blank(grid: { since: number; until: number; period: number }, view: View): Heat {
  const { since, until, period: step } = grid;
  const columns = Math.round((until - since) / step);
  return { rows: new Map(), since, step, columns, from: view.from, to: view.to, notes: [] };
}

function put(heat: Heat, key: string, time: number, value: number | null): void {
  const row = heat.rows.get(key) ?? Array<null>(heat.columns).fill(null);
  const column = Math.round((time - heat.since) / heat.step);
  heat.rows.set(key, row);
  if (column >= 0 && column < heat.columns) row[column] = value;
}

export async function loadStates(view: View, points: number, signal: AbortSignal): Promise<Heat> {
  const params = { since: view.from, until: view.to, points, limit: 1000 };
  const pages = await allPages<Timeline>(apiPath("timelines", view.job), params, signal);
  const heat = blank(pages[0], view);
  for (const gpu of pages.flatMap(({ items }) => items))
    for (const { start, end, state } of gpu.spans)
      for (let time = start; time < end; time += heat.step)
        put(heat, gpuKey(gpu), time, STATES.indexOf(state));
  if (!heat.rows.size) heat.notes.push("the hub has judged none of this time");
  return heat;
}

export async function loadReadings(
  metric: string,
  view: View,
  points: number,
  signal: AbortSignal,
): Promise<Heat> {
  const { job, from: since, to: until } = view;
  const params = { metric, job, since, until, points, limit: GPUS_PER_PAGE };
  const pages = await allPages<QueryAnswer>("query", params, signal);
  const [{ unit, notes, kept_since: keptSince }] = pages;
  const heat = { ...blank(pages[0], view), unit, notes };
  for (const series of pages.flatMap(({ items }) => items)) {
    const key = gpuKey({ job: series.labels.job, name: seriesName(series) });
    series.times.forEach((time, at) => put(heat, key, time, series.values[at] ?? null));
  }
  if (since < keptSince) notes.push(`readings are kept only since ${shortTime(keptSince)}`);
  return heat;
}

/** Each column's median. With one GPU there is nothing to compare. */
export function medians({ rows, columns }: Heat): Cells {
  return Array.from({ length: columns }, (_, at) => {
    const known = [...rows.values()].flatMap((row) => row[at] ?? []).sort((a, b) => a - b);
    const [low, high] = [known[(known.length - 1) >> 1], known[known.length >> 1]];
    return known.length < 2 || low === undefined || high === undefined ? null : (low + high) / 2;
  });
}
