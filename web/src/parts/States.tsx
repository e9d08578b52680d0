import type { JSX } from "preact";
import { percent, UNKNOWN } from "../lib/format";
import { STATE_MEANINGS, STATE_SIGNS, STATES, type State } from "../lib/states";
import type { Seconds } from "../lib/types";

/** A GPU's state or a job's verdict: its colour, and always its name. */
export function StateBadge({ state }: { state: State | null | undefined }): JSX.Element {
  if (!state) return <span class="muted">{UNKNOWN}</span>;
  return (
    <span class="badge" title={STATE_MEANINGS[state]}>
      <Swatch state={state} />
      {state}
    </span>
  );
}

export function Swatch({ state }: { state: State }): JSX.Element {
  return <i class={`swatch state-${state}`} data-sign={STATE_SIGNS[state]} aria-hidden="true" />;
}

/** Amounts of any kind, as the shares of one bar. */
export function StateBar({ amounts }: { amounts: Seconds }): JSX.Element {
  const present = STATES.filter((state) => amounts[state]);
  const total = present.reduce((sum, state) => sum + (amounts[state] ?? 0), 0);
  const name = (state: State): string => `${state} ${percent((amounts[state] ?? 0) / total)}`;
  return (
    <span class="bar" role="img" aria-label={present.map(name).join(", ") || "nothing"}>
      {present.map((state) => (
        <i
          key={state}
          class={`state-${state}`}
          title={name(state)}
          style={{ flexGrow: ((amounts[state] ?? 0) / total) * 1000 }}
        />
      ))}
    </span>
  );
}

/** The states that have an amount, each with it. */
export function StateLegend({
  amounts,
  format,
}: {
  amounts: Seconds;
  format: (amount: number) => string;
}): JSX.Element {
  return (
    <ul class="legend">
      {STATES.filter((state) => amounts[state]).map((state) => (
        <li key={state} title={STATE_MEANINGS[state]}>
          <Swatch state={state} />
          {state} <b>{format(amounts[state] ?? 0)}</b>
        </li>
      ))}
    </ul>
  );
}

/** A part from 0 to 1. */
export function Meter({ part }: { part: number }): JSX.Element {
  return (
    <span class="bar meter" aria-hidden="true">
      <i style={{ width: percent(Math.min(part || 0, 1)) }} />
    </span>
  );
}
