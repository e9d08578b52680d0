import type { JSX, RefObject } from "preact";
import { Chart } from "../../chart/Chart";
import type { Plot } from "../../chart/data";
import { ERRAND_TIMEOUT_MS, request } from "../../lib/api";
import { useLoad, type Loaded } from "../../lib/load";
import { rangeLink, rangeParams, rangeSpan, useChosenRange, type Range } from "../../lib/range";
import { href, type Params } from "../../lib/route";
import { STATES } from "../../lib/states";
import { shortTime } from "../../lib/time";
import { Await, Card } from "../../parts/Page";
import type { StatesAnswer } from "./types";

const TITLE = "GPU states over time";
const HEIGHT_PX = 190;
const UNCHOSEN_EVERY_S = 30;

interface History {
  plot: Plot;
  total: StatesAnswer["total"];
  /** When the records begin, if that is within the range. */
  begins?: number;
}

function plotOf({ items, period, notes }: StatesAnswer, from: number, to: number): Plot {
  const lines = STATES.flatMap((state) =>
    items
      .filter(({ labels, values }) => labels.name === state && values.some(Boolean))
      .map(({ times, values }) => ({ label: state, times, values, colour: `state-${state}` })),
  );
  const why = notes[0] ?? "Slurm listed no GPUs in this time range";
  return { lines, unit: "count", step: period, from, to, why };
}

/** The chart and the tile of work are made of one answer, so that they cannot differ. */
export function useHistory(range: Range, points: number): Loaded<History> {
  const isChosen = Boolean(useChosenRange());
  const [start, end] = rangeSpan(range);

  async function load(signal: AbortSignal): Promise<History> {
    const ask = (params: Params): Promise<StatesAnswer> =>
      request("states", { params: { ...params, points }, signal, timeoutMs: ERRAND_TIMEOUT_MS });
    let answer = await ask(rangeParams(range));
    const [from, to] = rangeSpan(range);
    const { since, until, period } = answer;
    const begins = since < until && since > from + period ? since : undefined;
    // Unless the viewer has chosen the range, a new hub's few hours fill the chart.
    const fitted = isChosen ? undefined : begins;
    if (fitted) answer = await ask({ since: fitted });
    return { plot: plotOf(answer, fitted ?? from, to), total: answer.total, begins };
  }

  const key = points ? JSON.stringify([points, range, isChosen]) : null;
  return useLoad(key, load, isChosen ? (end - start) / 1000 : UNCHOSEN_EVERY_S);
}

interface StatesCardProps {
  range: Range;
  history: Loaded<History>;
  room: RefObject<HTMLDivElement>;
}

export function StatesCard({ range, history, room }: StatesCardProps): JSX.Element {
  const begins = history.data?.begins;
  const tools = (
    <>
      <span class="muted small spare">Drag over a dip to see its jobs</span>
      <a href={href(["jobs"], rangeLink(range))}>Jobs of this time</a>
    </>
  );
  return (
    <Card title={TITLE} subtitle={begins && `Records begin at ${shortTime(begins)}`} tools={tools}>
      <div ref={room} class="chart-room" style={{ minHeight: HEIGHT_PX + 26 }}>
        <Await loaded={history}>
          {({ plot }) => <Chart label={TITLE} plot={plot} height={HEIGHT_PX} isStacked />}
        </Await>
      </div>
    </Card>
  );
}
