import type { JSX } from "preact";
import { measure } from "../../lib/format";

/** Percentages from a run's start on. Only what was read has a ground, so a gap is not a zero. */
export function Spark({ values }: { values: (number | null)[] }): JSX.Element | null {
  const known = values.filter((value) => value !== null);
  const bars = (height: (value: number) => number): string =>
    values
      .map((value, at) => (value === null ? "" : `M${at} 100h1v-${height(value)}h-1z`))
      .join("");
  if (!known.length) return null;
  return (
    <svg
      class="job-spark"
      viewBox={`0 0 ${values.length} 100`}
      preserveAspectRatio="none"
      role="img"
      aria-label={`from ${measure(known[0], "%")} to ${measure(known.at(-1), "%")}`}
    >
      <path class="ground" d={bars(() => 100)} />
      <path d={bars((value) => Math.max(value, 6))} />
    </svg>
  );
}
