import type { JSX, RefObject } from "preact";
import { useMemo } from "preact/hooks";
import { Chart } from "../../chart/Chart";
import type { Plot } from "../../chart/data";
import { ERRAND_TIMEOUT_MS, request } from "../../lib/api";
import { useLoad, type Loaded } from "../../lib/load";
import { rangeLink, rangeParams, rangeSpan, useChosenRange, type Range } from "../../lib/range";
import { href } from "../../lib/route";
import { STATES } from "../../lib/states";
import { shortTime } from "../../lib/time";
import { Await, Card } from "../../parts/Page";
import type { StatesAnswer } from "./types";

const TITLE = "GPU states over time";
const HEIGHT_PX = 190;

interface History {
  plot: Plot;
  total: StatesAnswer["total"];
  /** When the records begin, if that is within the range. */
  begins?: number;
}

function plotOf({ items, period, notes }: StatesAnswer, range: Range): Plot {
  const [from, to] = rangeSpan(range);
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
  const [from, to] = rangeSpan(range);
  return useLoad(
    points ? JSON.stringify([points, range]) : null,
    async (signal) => {
      const params = { ...rangeParams(range), points };
      const call = { params, signal, timeoutMs: ERRAND_TIMEOUT_MS };
      const answer = await request<StatesAnswer>("states", call);
      const plot = plotOf(answer, range);
      const isShort = plot.lines.length > 0 && answer.since > plot.from + answer.period;
      return { plot, total: answer.total, begins: isShort ? answer.since : undefined };
    },
    (to - from) / 1000,
  );
}

interface StatesCardProps {
  range: Range;
  history: Loaded<History>;
  room: RefObject<HTMLDivElement>;
}

export function StatesCard({ range, history, room }: StatesCardProps): JSX.Element {
  const begins = history.data?.begins;
  // Unless the viewer has chosen the range, a new hub's few hours fill the chart.
  const from = useChosenRange() ? undefined : begins;
  const plot = history.data?.plot;
  const shown = useMemo(() => plot && { ...plot, from: from ?? plot.from }, [plot, from]);
  const tools = (
    <>
      <span class="muted small spare">Drag over a dip to see its jobs</span>
      <a href={href(["jobs"], rangeLink(range))}>Jobs of this time</a>
    </>
  );
  return (
    <Card title={TITLE} subtitle={begins && `Records begin at ${shortTime(begins)}`} tools={tools}>
      <div ref={room} class="chart-room" style={{ minHeight: HEIGHT_PX + 26 }}>
        <Await loaded={{ data: shown, error: history.error }}>
          {(plot) => <Chart label={TITLE} plot={plot} height={HEIGHT_PX} isStacked />}
        </Await>
      </div>
    </Card>
  );
}
