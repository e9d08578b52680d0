// What several pages take from the API. docs/openapi.yaml describes it. Times are Unix seconds.
import type { State } from "./states";

export type Seconds = Partial<Record<State, number>>;

export interface Scheduler {
  time: number | null;
  age: number | null;
  stale: boolean;
  error: string | null;
}

export interface List<T> {
  items: T[];
  next: string | null;
}

export interface Status {
  storage: { reading: { failing_since: number | null } };
  version: string;
  time: number;
  simulated: boolean;
  /** Whether the viewer may see every job, and so each node's readings and log. */
  sees_all: boolean;
  /** What Slurm's PrivateData keeps from the viewer. */
  private: { jobs: boolean; nodes: boolean };
  caller: { role: "user" | "admin"; user: string | null };
  login: { by: "bearer" | "cookie" | "proxy"; logout_url: string | null };
  scheduler: Scheduler;
  agents: { reporting?: number; silent?: number; none?: number };
  gpus: Partial<Record<State, number>>;
  jobs: Record<string, number | undefined>;
  jobs_ended: Record<string, number | undefined>;
  allocation: {
    cpu_count?: number;
    cpus_allocated?: number;
    gpu_count?: number;
    gpus_allocated?: number;
  };
}

export interface Finding {
  kind: string;
  job: string | null;
  nodes: string[];
  gpus: string[];
  start: number;
  end: number;
  lost_seconds: number | null;
  evidence: string | null;
  advice: string | null;
}

export interface NodeEvent {
  time: number;
  last_time: number;
  count: number;
  node: string;
  kind: string;
  gpu: string | null;
  xid: number | null;
  meaning: string | null;
  cause: string | null;
  advice: string | null;
  text: string | null;
}

export interface Metric {
  name: string;
  unit: string;
  domain: "gpu" | "node" | "job";
  aggregation: string;
  description: string;
}

export interface Series {
  labels: { node?: string; gpu?: string; uuid?: string; job?: string; run?: string };
  times: number[];
  values: number[];
}

export interface QueryAnswer extends List<Series> {
  unit: string;
  period: number;
  since: number;
  until: number;
  kept_since: number;
  notes: string[];
}
