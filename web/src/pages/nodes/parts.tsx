// What the list of nodes and a node's page both show.
import type { JSX } from "preact";
import { duration, measure, UNKNOWN } from "../../lib/format";
import { now } from "../../lib/time";
import { Meter } from "../../parts/States";
import type { BriefNode, ListedNode, Trouble } from "./types";

const TONES = { fault: "bad", warning: "warn", waste: "" };
const SIGNS = { fault: "✕ ", warning: "! ", waste: "" };

export function Troubles({ troubles }: { troubles: Trouble[] }): JSX.Element {
  return (
    <span class="troubles">
      {troubles.map(({ level, text }) => (
        <span key={text} class={`tag ${TONES[level]}`} title={level} data-sign={SIGNS[level]}>
          {text}
        </span>
      ))}
    </span>
  );
}

export function slurmState(node: BriefNode): string {
  return node.state?.toLowerCase().replace(/,/g, ", ") ?? UNKNOWN;
}

export function agentStatus({ agent }: ListedNode): string {
  return agent.status === "silent" && agent.time
    ? `silent for ${duration(now() - agent.time)}`
    : agent.status;
}

/** "31 of 80 GiB". */
export function ratio(
  part: number | null | undefined,
  whole: number | null | undefined,
  unit: string,
): string {
  const [some, all] = [measure(part, unit), measure(whole, unit)];
  const [figure, name] = some.split(" ");
  if (part == null || whole == null) return some;
  return `${name === all.split(" ")[1] ? (figure ?? some) : some} of ${all}`;
}

/** A percentage, with a bar. */
export function Load({ value }: { value: number | null | undefined }): JSX.Element {
  if (value == null) return <span>{UNKNOWN}</span>;
  return (
    <span class="load">
      {Math.round(value)}%<Meter part={value / 100} />
    </span>
  );
}
