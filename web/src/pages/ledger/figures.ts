import type { State } from "../../lib/states";
import type { Amounts } from "./types";

export interface Figure {
  /** Its column in CSV. */
  key: string;
  /** Without one, only CSV has it. */
  heading?: string;
  of: (row: Amounts) => number | null | undefined;
  /** It is no time. */
  isPlain?: boolean;
}

const STATES: State[] = [
  "working",
  "light",
  "starved",
  "hung",
  "idle",
  "startup",
  "suspended",
  "free",
  "down",
  "unknown",
];

function figure(key: Exclude<keyof Amounts, "states">, heading?: string): Figure {
  return { key, heading, of: (row) => row[key], isPlain: !key.endsWith("_seconds") };
}

/** Those of `sweat ledger`, in its order. */
export const FIGURES: Figure[] = [
  figure("gpu_seconds", "GPU-hours"),
  ...STATES.map((state): Figure => ({
    key: `states.${state}`,
    heading: state.charAt(0).toUpperCase() + state.slice(1),
    of: (row) => row.states[state],
  })),
  figure("lost_seconds", "Lost"),
  figure("lost_while_queued_seconds", "While queued"),
  figure("energy_kwh", "kWh"),
  figure("metered_seconds"),
  figure("cost", "Cost"),
  figure("lost_cost"),
  figure("energy_cost"),
];
