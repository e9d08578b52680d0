// A heat map's colours. As everywhere, much is blue and little is warm.
import { measure } from "../../lib/format";
import { colour } from "../../lib/prefs";
import { STATES } from "../../lib/states";
import { medians, type Heat } from "./heat";

export interface Shades {
  /** undefined is a gap. */
  of: (value: number, column: number) => string | undefined;
  describe: (value: number, column: number) => string;
  /** For the legend: from the least to the most, and what its two ends mean. */
  ramp?: { colours: string[]; low: string; high: string };
}

const LEVELS = 33;

/** The share of the median by which a GPU must differ to get the strongest colour. */
const FULL_DIFFERENCE = 0.3;

/** The stops are colours of the style sheet, written as #rrggbb. */
function ramp(stops: string[]): string[] {
  const parts = stops.map((name) =>
    (colour(name).match(/\w\w/g) ?? []).map((hex) => parseInt(hex, 16)),
  );
  return Array.from({ length: LEVELS }, (_, level) => {
    const place = (level / (LEVELS - 1)) * (stops.length - 1);
    const [from = [], to = from] = parts.slice(Math.floor(place));
    return `rgb(${from.map((part, at) => Math.round(part + ((to[at] ?? 0) - part) * (place % 1))).join()})`;
  });
}

function pick(colours: string[], part: number): string | undefined {
  return colours[Math.round(Math.min(Math.max(part, 0), 1) * (LEVELS - 1))];
}

function highest({ rows }: Heat): number {
  let high = 0;
  for (const row of rows.values()) for (const value of row) high = Math.max(high, value ?? 0);
  return high;
}

function compared(heat: Heat, unit: string): Shades {
  const colours = ramp(["state-idle", "heat-even", "state-working"]);
  const middles = medians(heat);
  // Or the noise between two idle GPUs would look like a great difference.
  const least = (unit === "%" ? 100 : highest(heat) || 1) / 4;
  return {
    of: (value, column) => {
      const middle = middles[column];
      return middle == null
        ? undefined
        : pick(colours, 0.5 + (value - middle) / Math.max(middle, least) / FULL_DIFFERENCE / 2);
    },
    describe: (value, column) =>
      `${measure(value, unit)}, against a median of ${measure(middles[column], unit)}`,
    ramp: { colours, low: "well below the median", high: "well above" },
  };
}

export function shadesOf(heat: Heat, compares: boolean): Shades {
  const { unit } = heat;
  if (unit === undefined) {
    const colours = STATES.map((state) => colour(`state-${state}`));
    return { of: (value) => colours[value], describe: (value) => STATES[value] ?? "" };
  }
  if (compares) return compared(heat, unit);
  const colours = ramp(["heat-0", "heat-1", "heat-2", "heat-3", "heat-4"]);
  const high = unit === "%" ? 100 : highest(heat) || 1;
  return {
    of: (value) => pick(colours, value / high),
    describe: (value) => measure(value, unit),
    ramp: { colours, low: measure(0, unit), high: measure(high, unit) },
  };
}
