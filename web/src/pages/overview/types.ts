// What this page takes from the API. docs/openapi.yaml describes it.
import type { State } from "../../lib/states";
import type { Seconds } from "../../lib/types";

export interface StatesAnswer {
  period: number;
  since: number;
  until: number;
  items: { labels: { name: State }; times: number[]; values: number[] }[];
  total: { states: Seconds; lost_seconds: number };
  notes: string[];
}

export type MapGpu = [index: string, state: State, ...jobs: number[]];

export interface MapNode {
  name: string;
  /** Only if it can start no job. */
  state?: string;
  reason?: string | null;
  gpus: MapGpu[];
}

export interface MapJob {
  id: string;
  name: string | null;
  user: string | null;
}

export interface MapAnswer {
  nodes: MapNode[];
  jobs: MapJob[];
}

export interface FiringAlert {
  id: number;
  rule: string;
  owner: string | null;
  severity: "info" | "warning" | "critical";
  place: string;
}
