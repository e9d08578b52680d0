import type { Seconds } from "../../lib/types";

export interface Amounts {
  gpu_seconds: number;
  states: Seconds;
  lost_seconds: number;
  lost_while_queued_seconds: number;
  energy_kwh: number | null;
  metered_seconds: number;
  cost: number | null;
  lost_cost: number | null;
  energy_cost: number | null;
}

export const GROUPINGS = {
  user: "User",
  account: "Account",
  partition: "Partition",
  node: "Node",
  "gpu-type": "GPU type",
};

export type Grouping = keyof typeof GROUPINGS;

export interface Row extends Amounts {
  /** The hub has no row "all": that is its total. */
  kind: Grouping | "others" | "unheld" | "all";
  name: string | null;
}

export interface LedgerJob extends Amounts {
  id: string;
  run: string | null;
  name: string | null;
  user: string | null;
}

export interface LedgerAnswer {
  by: Grouping;
  since: number;
  until: number;
  history_start: number | null;
  currency: string | null;
  items: Row[];
  total: Amounts;
  jobs: LedgerJob[];
  notes: string[];
}
