// A uPlot without lines, so that it has the other charts' time axis, marks, cursor and zoom.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Mark } from "../../chart/data";
import { AXIS_PX, chartOptions } from "../../chart/options";
import { useWidth } from "../../lib/size";
import { STATES } from "../../lib/states";
import { fullTime } from "../../lib/time";
import { StateBadge } from "../../parts/States";
import type { Heat } from "./heat";
import { drawLanes, lanesOf, type Lane, type Row } from "./lanes";
import { shadesOf, type Shades } from "./shades";

/** Of the chart's height, what is not rows. */
const FRAME_PX = 36;
const MARK_REACH_PX = 8;

interface HeatMapProps {
  label: string;
  rows: Row[];
  heat: Heat;
  marks: Mark[];
  compares: boolean;
}

interface Cursor {
  time: number;
  leftPx: number;
  topPx: number;
}

function Legend({ heat, shades: { ramp } }: { heat: Heat; shades: Shades }): JSX.Element {
  const present = new Set(ramp ? [] : [...heat.rows.values()].flat());
  return (
    <ul class="legend">
      {ramp && (
        <li>
          {ramp.low}
          <i
            class="heat-ramp"
            style={{ background: `linear-gradient(90deg,${ramp.colours.join()})` }}
          />
          {ramp.high}
        </li>
      )}
      {STATES.filter((_, at) => present.has(at)).map((state) => (
        <li key={state}>
          <StateBadge state={state} />
        </li>
      ))}
      <li>
        <i class="swatch heat-gap" /> no data
      </li>
    </ul>
  );
}

function columnAt(heat: Heat, time: number): number {
  return Math.min(Math.max(Math.floor((time - heat.since) / heat.step), 0), heat.columns - 1);
}

function laneAt(lanes: Lane[], topPx: number): number {
  return lanes.filter(({ top }, at) => at > 0 && top <= topPx).length;
}

/** Moves the cursor for the arrow keys. */
function step(
  chart: uPlot,
  event: KeyboardEvent,
  heat: Heat,
  lanes: Lane[],
  cursor?: Cursor,
): void {
  const by = (back: string, on: string): number =>
    (Number(event.key === on) - Number(event.key === back)) * (event.shiftKey ? 10 : 1);
  const column = columnAt(heat, cursor?.time ?? heat.to) + by("ArrowLeft", "ArrowRight");
  const row = cursor ? laneAt(lanes, cursor.topPx) + by("ArrowUp", "ArrowDown") : 0;
  const lane = lanes[Math.min(Math.max(row, 0), lanes.length - 1)];
  const time = Math.min(Math.max(heat.since + (column + 0.5) * heat.step, heat.from), heat.to - 1);
  if (!event.key.startsWith("Arrow") || !lane) return;
  event.preventDefault();
  chart.setCursor({ left: chart.valToPos(time, "x"), top: lane.top + lane.height / 2 });
}

/** It takes the colours of the theme once, so give it that as its key. */
export function HeatMap({ label, rows, heat, marks, compares }: HeatMapProps): JSX.Element {
  const [box, width] = useWidth<HTMLDivElement>();
  const holder = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot>();
  const [cursor, setCursor] = useState<Cursor>();
  const [isPointedAt, setPointedAt] = useState(false);
  const shades = useMemo(() => shadesOf(heat, compares), [heat, compares]);
  const lanes = lanesOf(rows);
  const shown = marks.filter((mark) => mark.to >= heat.from && mark.from <= heat.to);
  const latest = useRef({ heat, lanes, shades, shown });
  latest.current = { heat, lanes, shades, shown };
  const height = lanes.reduce((sum, lane) => sum + lane.height, FRAME_PX);
  const drawnKey = JSON.stringify([shown, rows]);
  const longest = Math.max(...rows.map((row) => row.label.length));
  const labelsPx = Math.min(Math.max(longest * 7 + 24, AXIS_PX), width / 3);

  useLayoutEffect(() => {
    if (!holder.current || !width) return;
    const current = (): { from: number; to: number; marks: Mark[] } => ({
      ...latest.current.heat,
      marks: latest.current.shown,
    });
    const onCursor = (drawn: uPlot): void => {
      const { left = -1, top = 0 } = drawn.cursor;
      const time = drawn.posToVal(left, "x");
      setCursor(left < 0 ? undefined : { time, leftPx: left + drawn.over.offsetLeft, topPx: top });
    };
    const options = chartOptions(
      { lines: [], unit: "%", isStacked: false, current, onCursor },
      width,
      height,
    );
    const draw = (drawn: uPlot): void =>
      drawLanes(drawn, latest.current.lanes, latest.current.heat, latest.current.shades);
    const made = new uPlot(
      {
        ...options,
        padding: [8, 12, 0, Math.round(labelsPx)],
        series: [{}, {}],
        scales: { ...options.scales, y: { range: [0, 1] } },
        axes: [{ ...options.axes?.[0], grid: { show: false } }, { show: false }],
        hooks: { ...options.hooks, drawClear: [draw] },
      },
      [[], []],
      holder.current,
    );
    chart.current = made;
    return () => made.destroy();
  }, [width, height, labelsPx]);

  useLayoutEffect(() => {
    chart.current?.setData([
      [heat.from, heat.to],
      [null, null],
    ]);
  }, [heat, shades, drawnKey, width, height, labelsPx]);

  function tip({ time, leftPx, topPx }: Cursor): JSX.Element {
    const lane = lanes[laneAt(lanes, topPx)];
    const column = columnAt(heat, time);
    const value = heat.rows.get(lane?.key ?? "")?.[column];
    const reachS = ((heat.to - heat.from) / width) * MARK_REACH_PX;
    const near = shown.filter(({ from, to }) => from - reachS <= time && time <= to + reachS);
    const side = leftPx < width / 2 ? { left: leftPx + 14 } : { right: width - leftPx + 14 };
    return (
      <div class="tip" role="status" style={{ ...side, top: topPx }}>
        <div class="muted">{fullTime(heat.since + column * heat.step)}</div>
        <div>
          {lane?.label} {lane?.odd && `(${lane.odd})`}
          <b class="push">{value == null ? "no data" : shades.describe(value, column)}</b>
        </div>
        {near.slice(0, 4).map((mark, at) => (
          <div key={at} class={mark.isFault ? "mark fault" : "mark"}>
            {mark.label}
          </div>
        ))}
      </div>
    );
  }

  return (
    <div
      ref={box}
      class="chart heat"
      role="figure"
      aria-label={`${label}. Arrow keys read its values.`}
      tabIndex={0}
      onPointerEnter={() => setPointedAt(true)}
      onPointerLeave={() => setPointedAt(false)}
      onBlur={() => setPointedAt(false)}
      onKeyDown={(event) => {
        setPointedAt(true);
        if (chart.current) step(chart.current, event, heat, lanes, cursor);
      }}
    >
      <div ref={holder} style={{ height }} />
      {cursor && isPointedAt && tip(cursor)}
      <Legend heat={heat} shades={shades} />
    </div>
  );
}
