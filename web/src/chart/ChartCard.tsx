import type { ComponentChildren, JSX, RefObject } from "preact";
import { request } from "../lib/api";
import { useLoad } from "../lib/load";
import { rangeEveryS, rangeParams, rangeSpan, type Range } from "../lib/range";
import type { Params } from "../lib/route";
import { useWidth } from "../lib/size";
import { shortTime } from "../lib/time";
import type { QueryAnswer, Series } from "../lib/types";
import { Await, Card } from "../parts/Page";
import { Chart, type ChartProps } from "./Chart";
import type { Plot } from "./data";
import { AXIS_PX } from "./options";

/** The chart is not loaded again for every pixel by which its width changes. */
const POINTS_STEP = 50;

export interface Source {
  /** Changes when what is to be loaded does. */
  key: string;
  /** Gives at most so many points in a line. */
  load: (points: number, signal: AbortSignal) => Promise<Plot>;
  everyS?: number;
}

interface ChartCardProps extends Omit<ChartProps, "plot"> {
  source: Source;
  tools?: ComponentChildren;
  /** Small print beside the title. */
  note?: string;
}

/** How many points a chart in an element has pixels for; 0 until that has been laid out. */
export function usePoints(): [RefObject<HTMLDivElement>, number] {
  const [ref, width] = useWidth<HTMLDivElement>();
  return [ref, width && Math.max(Math.floor((width - AXIS_PX) / POINTS_STEP), 1) * POINTS_STEP];
}

/** A chart that loads its own data, with no more points than it has pixels. */
export function ChartCard({ source, tools, note, ...chart }: ChartCardProps): JSX.Element {
  const [ref, points] = usePoints();
  const loaded = useLoad(
    points ? `${points} ${source.key}` : null,
    (signal) => source.load(points, signal),
    source.everyS,
  );
  return (
    <Card title={chart.label} subtitle={note} tools={tools}>
      <div ref={ref} class="chart-room" style={{ minHeight: (chart.height ?? 200) + 26 }}>
        <Await loaded={loaded}>{(plot) => <Chart {...chart} plot={plot} />}</Await>
      </div>
    </Card>
  );
}

export function seriesName({ labels }: Series): string {
  if (labels.gpu !== undefined) return `${labels.node ?? "?"}:${labels.gpu}`;
  return labels.node ?? (labels.job ? `job ${labels.job}` : "cluster");
}

function whyEmpty(answer: QueryAnswer): string {
  if (answer.until <= answer.kept_since)
    return `readings are kept only since ${shortTime(answer.kept_since)}`;
  return (
    answer.notes.find((note) => note.includes("left out")) ??
    (answer.items.length
      ? "no agent reported this metric in this time range"
      : "no agent has reported any such device in this time range")
  );
}

/** One metric from the hub's query. params has metric, and whatever picks and groups the series. */
export async function loadMetric(
  params: Params,
  range: Range,
  points: number,
  signal: AbortSignal,
): Promise<Plot> {
  const answer = await request<QueryAnswer>("query", {
    params: { ...params, ...rangeParams(range), points },
    signal,
  });
  // The hub ends a page when it has read much. The rest must be on the same grid.
  const { since, until, period } = answer;
  const grid = { since, until, points: Math.max(Math.round((until - since) / period), 2) };
  while (answer.next) {
    const more = await request<QueryAnswer>("query", {
      params: { ...params, ...grid, cursor: answer.next },
      signal,
    });
    answer.items.push(...more.items);
    answer.next = more.next;
  }
  const [from, to] = rangeSpan(range);
  const lines = answer.items.map((series) => ({ ...series, label: seriesName(series) }));
  return { lines, unit: answer.unit, step: answer.period, from, to, why: whyEmpty(answer) };
}

export function metricSource(params: Params, range: Range): Source {
  return {
    key: JSON.stringify([params, range]),
    load: (points, signal) => loadMetric(params, range, points, signal),
    everyS: rangeEveryS(range),
  };
}
