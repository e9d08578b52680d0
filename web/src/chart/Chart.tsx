import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { useCell } from "../lib/cell";
import { measure } from "../lib/format";
import { theme, zoneChoice } from "../lib/prefs";
import { useWidth } from "../lib/size";
import { fullTime } from "../lib/time";
import { Empty } from "../parts/Page";
import {
  align,
  colourOf,
  dashOf,
  stack,
  type Cells,
  type Line,
  type Mark,
  type Plot,
} from "./data";
import { MarkLinks } from "./MarkLinks";
import { chartOptions } from "./options";

const ROWS_IN_TIP = 12;
const MARK_REACH_PX = 8;

export interface ChartProps {
  label: string;
  plot: Plot;
  marks?: Mark[];
  isStacked?: boolean;
  height?: number;
}

interface Cursor {
  at: number;
  leftPx: number;
  time: number;
  reachS: number;
}

export function Key({ line, at }: { line: Line; at: number }): JSX.Element {
  const dash = dashOf(line, at);
  const borderTopStyle = !dash ? "solid" : dash[0] === 2 ? "dotted" : "dashed";
  return (
    <i
      class={line.colour ? "key block" : "key"}
      style={{ color: `var(--${colourOf(line, at)})`, borderTopStyle }}
    />
  );
}

function Tip({
  plot,
  cells,
  time,
  cursor,
  marks,
  width,
}: {
  plot: Plot;
  cells: Cells[];
  time: number;
  cursor: Cursor;
  marks: Mark[];
  width: number;
}): JSX.Element {
  const rows = plot.lines.map((line, at) => ({ line, at, value: cells[at]?.[cursor.at] ?? null }));
  rows.sort((a, b) => (b.value ?? -Infinity) - (a.value ?? -Infinity));
  const near = marks.filter(
    (mark) => mark.from - cursor.reachS <= cursor.time && cursor.time <= mark.to + cursor.reachS,
  );
  return (
    <div
      class="tip"
      role="status"
      style={
        cursor.leftPx < width / 2
          ? { left: cursor.leftPx + 14 }
          : { right: width - cursor.leftPx + 14 }
      }
    >
      <div class="muted">{fullTime(time)}</div>
      {rows.slice(0, ROWS_IN_TIP).map(({ line, at, value }) => (
        <div key={at}>
          <Key line={line} at={at} />
          {line.label}
          <b class="push">{measure(value, plot.unit)}</b>
        </div>
      ))}
      {rows.length > ROWS_IN_TIP && <div class="muted">and {rows.length - ROWS_IN_TIP} lower</div>}
      {near.slice(0, 4).map((mark, at) => (
        <div key={at} class={mark.isFault ? "mark fault" : "mark"}>
          {mark.label}
        </div>
      ))}
    </div>
  );
}

/** Those of the page's other charts follow. With a negative left they go away. */
function moveCursors(chart: uPlot, left: number): void {
  // uPlot's types lack the last parameter.
  const setCursor: (to: { left: number; top: number }, fires: boolean, publishes: boolean) => void =
    chart.setCursor.bind(chart);
  setCursor({ left, top: left < 0 ? left : 1 }, true, true);
}

/** Moves the cursor for the arrow keys. */
function step(chart: uPlot, event: KeyboardEvent): void {
  const by = event.key === "ArrowLeft" ? -1 : event.key === "ArrowRight" ? 1 : 0;
  const times = chart.data[0];
  const at = (chart.cursor.idx ?? times.length) + by * (event.shiftKey ? 10 : 1);
  if (!by) return;
  event.preventDefault();
  moveCursors(chart, chart.valToPos(times[Math.min(Math.max(at, 0), times.length - 1)] ?? 0, "x"));
}

function Canvas({
  label,
  plot,
  marks = [],
  isStacked = false,
  height = 200,
}: ChartProps): JSX.Element {
  const [box, width] = useWidth<HTMLDivElement>();
  const holder = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot>();
  const [cursor, setCursor] = useState<Cursor>();
  const [isPointedAt, setPointedAt] = useState(false);
  const [times, cells] = useMemo(() => align(plot), [plot]);
  const shown = marks.filter((mark) => mark.to >= plot.from && mark.from <= plot.to);
  const latest = useRef({ ...plot, marks: shown });
  latest.current = { ...plot, marks: shown };
  const look = [
    useCell(theme),
    useCell(zoneChoice),
    plot.unit,
    ...plot.lines.map((line) => line.label),
  ].join("\n");
  const marksKey = JSON.stringify(shown);

  useLayoutEffect(() => {
    if (!holder.current || !width) return;
    const onCursor = (drawn: uPlot): void => {
      const { idx, left = -1 } = drawn.cursor;
      const time = drawn.posToVal(left, "x");
      setCursor(
        idx == null || left < 0
          ? undefined
          : {
              at: idx,
              leftPx: left + drawn.over.offsetLeft,
              time,
              reachS: drawn.posToVal(left + MARK_REACH_PX, "x") - time,
            },
      );
    };
    const { lines, unit } = latest.current;
    const made = new uPlot(
      chartOptions(
        { lines, unit, isStacked, current: () => latest.current, onCursor },
        width,
        height,
      ),
      [[], ...lines.map(() => [])],
      holder.current,
    );
    chart.current = made;
    return () => made.destroy();
  }, [look, width, height, isStacked]);

  useLayoutEffect(() => {
    chart.current?.setData([times, ...(isStacked ? stack(cells) : cells)]);
  }, [times, cells, marksKey, look, width, height, isStacked]);

  return (
    <div
      ref={box}
      class="chart"
      role="figure"
      aria-label={`${label}. Arrow keys read its values.`}
      tabIndex={0}
      onPointerEnter={() => setPointedAt(true)}
      onPointerLeave={() => setPointedAt(false)}
      onBlur={() => {
        setPointedAt(false);
        if (chart.current && !box.current?.matches(":hover")) moveCursors(chart.current, -10);
      }}
      onKeyDown={(event) => {
        setPointedAt(true);
        if (chart.current) step(chart.current, event);
      }}
    >
      <div ref={holder} style={{ height }} />
      <MarkLinks marks={shown} plot={plot} width={width} height={height} />
      {cursor && isPointedAt && (
        <Tip
          plot={plot}
          cells={cells}
          time={times[cursor.at] ?? cursor.time}
          cursor={cursor}
          marks={shown}
          width={width}
        />
      )}
      <ul class="legend">
        {plot.lines.map((line, at) => (
          <li
            key={at}
            onPointerEnter={() =>
              chart.current?.setSeries(at + 1, { focus: !isStacked || undefined })
            }
            onPointerLeave={() => chart.current?.setSeries(null, { focus: true })}
          >
            <Key line={line} at={at} />
            {line.label}
            {cursor && <b>{measure(cells[at]?.[cursor.at], plot.unit)}</b>}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** Values over time. All charts of a page share their cursor, and dragging chooses a time range. */
export function Chart(props: ChartProps): JSX.Element {
  if (props.plot.lines.some((line) => line.times.length)) return <Canvas {...props} />;
  return <Empty why={props.plot.why ?? "nothing was recorded in this time range"} />;
}
