import type { JSX } from "preact";
import { fullTime } from "../lib/time";
import type { Mark, Plot } from "./data";
import { AXIS_PX, PADDING_PX } from "./options";

/** Marks that begin closer than this share a link. */
const APART_PX = 10;
const MOST_NAMED = 8;

interface MarkLinksProps {
  marks: Mark[];
  plot: Plot;
  width: number;
  height: number;
}

/** Lies over the signs on the time axis. Tab skips it: the arrow keys' cursor names marks too. */
export function MarkLinks({ marks, plot, width, height }: MarkLinksProps): JSX.Element {
  const groups: { left: number; marks: Mark[] }[] = [];
  for (const mark of marks
    .filter(({ from }) => from >= plot.from)
    .sort((a, b) => a.from - b.from)) {
    const part = (mark.from - plot.from) / (plot.to - plot.from);
    const left = AXIS_PX - PADDING_PX + part * (width - AXIS_PX);
    const last = groups.at(-1);
    if (last && left - last.left < APART_PX) last.marks.push(mark);
    else groups.push({ left, marks: [mark] });
  }
  return (
    <div class="mark-links" style={{ top: height }}>
      {groups.map(({ left, marks }, at) => {
        const names = marks
          .slice(0, MOST_NAMED)
          .map((mark) => `${fullTime(mark.from)} ${mark.label}`);
        if (marks.length > MOST_NAMED) names.push(`and ${marks.length - MOST_NAMED} more`);
        const { link } = marks.find((mark) => mark.isFault) ?? marks[0] ?? {};
        return <a key={at} href={link} title={names.join("\n")} tabIndex={-1} style={{ left }} />;
      })}
    </div>
  );
}
