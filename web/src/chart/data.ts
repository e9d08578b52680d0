// What a chart shows, and its form for uPlot.
export interface Line {
  label: string;
  /** The starts of the windows that have a value. */
  times: number[];
  values: number[];
  /** A colour of the style sheet; by default the next of the series' colours. */
  colour?: string;
}

export interface Plot {
  lines: Line[];
  unit: string;
  /** The length of a window, and the span that the axis shows. */
  step: number;
  from: number;
  to: number;
  /** Why there may be no values. */
  why?: string;
}

/** Something that happened, on the time axis. */
export interface Mark {
  from: number;
  to: number;
  label: string;
  isFault?: boolean;
  /** Where a click on it leads. */
  link?: string;
}

export type Cells = (number | null)[];

const COLOUR_COUNT = 7;

export function colourOf(line: Line, at: number): string {
  return line.colour ?? `series-${at % COLOUR_COUNT}`;
}

/** Lines that share a colour differ in their dashes. */
export function dashOf(line: Line, at: number): number[] | undefined {
  return line.colour ? undefined : [undefined, [7, 4], [2, 4]][Math.floor(at / COLOUR_COUNT) % 3];
}

/** Puts the lines on one grid of windows' middles. A window without a value is null: a gap. */
export function align({ lines, step, from, to }: Plot): [times: number[], cells: Cells[]] {
  const known = lines.find((line) => line.times.length)?.times[0] ?? 0;
  const start = known + Math.floor((from - known) / step) * step;
  const length = Math.ceil((to - start) / step);
  const times = Array.from({ length }, (_, at) => {
    const opens = start + at * step;
    return (Math.max(opens, from) + Math.min(opens + step, to)) / 2;
  });
  const cells = lines.map((line) => {
    const row: Cells = times.map(() => null);
    line.times.forEach((time, at) => {
      const window = Math.round((time - start) / step);
      if (window >= 0 && window < length) row[window] = line.values[at] ?? null;
    });
    return row;
  });
  return [times, cells];
}

/** Each row on top of those before it. A window is a gap only if all lack it. */
export function stack(cells: Cells[]): Cells[] {
  let below: Cells = (cells[0] ?? []).map((_, at) =>
    cells.some((row) => row[at] != null) ? 0 : null,
  );
  return cells.map(
    (row) => (below = below.map((sum, at) => (sum === null ? null : sum + (row[at] ?? 0)))),
  );
}
