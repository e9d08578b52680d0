// How uPlot draws a chart.
import uPlot from "uplot";
import { measure } from "../lib/format";
import { colour } from "../lib/prefs";
import { setRange } from "../lib/range";
import { dayLabel, fullTime, zone } from "../lib/time";
import { colourOf, dashOf, type Line, type Mark } from "./data";

/** How much of a chart's width is not the plot's. */
export const AXIS_PX = 86;
/** Room for half of the last time's label. */
export const PADDING_PX = 22;
const NARROW_PX = 400;
const SHORTEST_ZOOM_S = 30;

export interface Drawing {
  lines: Line[];
  unit: string;
  isStacked: boolean;
  /** These change with every refresh. */
  current: () => { from: number; to: number; marks: Mark[] };
  onCursor: (chart: uPlot) => void;
}

function timeLabels(
  _chart: uPlot,
  times: number[],
  _axis: number,
  _space: number,
  step: number,
): string[] {
  return times.map((time) => {
    const clock = fullTime(time).slice(11);
    return step >= 86400 || clock === "00:00:00"
      ? dayLabel(time)
      : clock.slice(0, step < 60 ? 8 : 5);
  });
}

/** A value with a gap on both sides would not show as a line. */
function loneValues(chart: uPlot, series: number): number[] {
  const values = chart.data[series] ?? [];
  return [...values.keys()].filter(
    (at) => values[at] != null && values[at - 1] == null && values[at + 1] == null,
  );
}

/** A triangle where one begins, or a diamond and a line for a fault, and dots while it lasts. */
function drawMarks(chart: uPlot, marks: Mark[]): void {
  const { ctx, bbox } = chart;
  const size = 5 * devicePixelRatio;
  const middle = bbox.top + bbox.height + size;
  const place = (time: number): number =>
    Math.min(Math.max(chart.valToPos(time, "x", true), bbox.left), bbox.left + bbox.width);
  ctx.save();
  // Faults lie on top.
  for (const mark of [...marks].sort((a, b) => (a.isFault ? 1 : 0) - (b.isFault ? 1 : 0))) {
    const left = place(mark.from);
    ctx.fillStyle = colour(mark.isFault ? "bad" : "warn");
    // Dotted, or it would pass for a line at zero. The dots of all marks coincide.
    for (let x = Math.ceil(left / size) * size; x < place(mark.to); x += size)
      ctx.fillRect(x, middle - size / 4, size / 2, size / 2);
    if (mark.from < (chart.scales.x?.min ?? 0)) continue;
    const widest = middle + (mark.isFault ? 0 : size * 0.8);
    ctx.beginPath();
    ctx.moveTo(left, middle - size);
    ctx.lineTo(left + size, widest);
    if (mark.isFault) ctx.lineTo(left, middle + size);
    ctx.lineTo(left - size, widest);
    ctx.fill();
    for (let y = 0; mark.isFault && y < bbox.height; y += size)
      ctx.fillRect(left, bbox.top + y, devicePixelRatio, size / 2);
  }
  ctx.restore();
}

/** Charts that share their cursor all get the selection, and choose the same range. */
function zoom(chart: uPlot): void {
  const { left, width } = chart.select;
  chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  if (width < 4 || !chart.cursor.event) return;
  const from = chart.posToVal(left, "x");
  setRange({ from, to: Math.max(chart.posToVal(left + width, "x"), from + SHORTEST_ZOOM_S) });
}

function valueAxis(unit: string): uPlot.Axis {
  const binary = Array.from({ length: 56 }, (_, power) => 2 ** power);
  const whole = Array.from(
    { length: 30 },
    (_, at) => ([1, 2, 5][at % 3] ?? 1) * 10 ** Math.floor(at / 3),
  );
  return {
    size: AXIS_PX - PADDING_PX,
    space: 36,
    values: (_chart, values) => values.map((value) => measure(value, unit)),
    ...(unit.startsWith("bytes") ? { incrs: binary } : unit === "count" ? { incrs: whole } : {}),
  };
}

function valueRange(unit: string): uPlot.Range.Function {
  return (_chart, low, high) => {
    if (unit === "%" && low >= 0) return [0, Math.max(100, high)];
    if (unit === "°C") return [Math.floor(low / 10) * 10 - 5, Math.ceil(high / 10) * 10 + 5];
    return [Math.min(0, low * 1.05), high > 0 ? high * 1.05 : 1];
  };
}

export function chartOptions(drawing: Drawing, width: number, height: number): uPlot.Options {
  const { lines, unit, isStacked, current } = drawing;
  const axis: uPlot.Axis = {
    stroke: colour("muted"),
    font: `11px ${colour("font")}`,
    grid: { stroke: colour("grid"), width: 1 },
    ticks: { show: false },
  };
  const series = lines.map((line, at): uPlot.Series => {
    const stroke = colour(colourOf(line, at));
    return isStacked
      ? {
          fill: stroke,
          width: 0,
          points: { show: false, filter: loneValues, fill: stroke, size: 5 },
        }
      : {
          stroke,
          width: 1.5,
          dash: dashOf(line, at),
          points: { show: false, filter: loneValues, fill: stroke, size: 4 },
        };
  });
  return {
    width,
    height,
    padding: [8, PADDING_PX, 0, 0],
    legend: { show: false },
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), zone()),
    scales: { x: { range: () => [current().from, current().to] }, y: { range: valueRange(unit) } },
    axes: [
      { ...axis, size: 28, gap: 12, space: width < NARROW_PX ? 48 : 70, values: timeLabels },
      { ...axis, ...valueAxis(unit) },
    ],
    series: [{}, ...series],
    bands: isStacked ? lines.slice(1).map((_, at) => ({ series: [at + 2, at + 1] })) : [],
    cursor: {
      y: false,
      sync: { key: "page" },
      drag: { x: true, y: false, setScale: false },
      points: { show: !isStacked && lines.length <= 16, size: 6 },
    },
    hooks: {
      draw: [(chart) => drawMarks(chart, current().marks)],
      setSelect: [zoom],
      setCursor: [drawing.onCursor],
    },
  };
}
