// Job, Report and Why, as docs/openapi.yaml has them.
import type { State } from "../../lib/states";
import type { Finding, List, Scheduler, Seconds } from "../../lib/types";

type Figure = number | null;

export interface QueuedJob {
  id: string;
  run: string | null;
  name: string;
  user: string | null;
  account: string | null;
  partition: string | null;
  qos: string | null;
  state: string;
  reason: string | null;
  submit: number;
  start: Figure;
  end: Figure;
  time_limit: Figure;
  nodes: string | null;
  node_count: number;
  cpu_count: number;
  gpu_count: number;
  gpu_type: string | null;
  state_now: State | null;
}

export interface Job extends QueuedJob {
  interactive: boolean;
  exit_code: Figure;
  tasks: Record<string, number> | null;
  elapsed: Figure;
  verdict: State | null;
  util_mean: Figure;
  states: Seconds;
  gpu_seconds: number;
  lost_seconds: number;
  util_timeline?: Figure[];
}

export interface JobGpu {
  name: string;
  node: string | null;
  job: string;
  share: number;
  slice: Figure;
  verdict: State;
  state_now: State | null;
  lost_seconds: number;
  util_mean: Figure;
  util_timeline: Figure[];
  mem_used_max: Figure;
  mem_total: Figure;
  power_mean: Figure;
  power_limit: Figure;
  temperature_max: Figure;
  sm_active_mean: Figure;
  tensor_active_mean: Figure;
}

export interface Report extends Job {
  headline: string | null;
  evidence: string | null;
  advice: string | null;
  explanations: { state: State; evidence: string | null; advice: string | null }[];
  findings: Finding[];
  outliers: { job: string; reason: string }[];
  disagreements: { message: string }[];
  notes: string[];
  timeline: { start: number; step: number; states: State[] } | null;
  flop_util_estimate: Figure;
  energy_joules: Figure;
  output: string | null;
  gpus: JobGpu[];
  parts: Job[];
  other_runs: Job[];
  scheduler: Scheduler;
}

export interface GpuStates {
  name: string;
  job: string;
  spans: { start: number; end: number; state: State }[];
}

export interface Timeline extends List<GpuStates> {
  period: number;
  since: number;
  until: number;
}

export interface WhyJob extends QueuedJob {
  task_count: number;
  amount?: Figure;
}

export interface Quota {
  name: string;
  tres: string | null;
  qos: string | null;
  partition: string | null;
  account: string | null;
  user: string | null;
  limit: Figure;
  used: Figure;
  requested: Figure;
  jobs: WhyJob[];
  job_count: number;
}

export type NodeCounts = Record<"total" | "busy" | "idle" | "reserved" | "down", number>;

export type Factor =
  | "fair_share"
  | "age"
  | "job_size"
  | "partition_factor"
  | "qos"
  | "association"
  | "tres"
  | "site"
  | "nice";

interface Reading {
  age: Figure;
  error: string | null;
}

export interface Waiting {
  pending: true;
  job: WhyJob;
  other_parts: WhyJob[];
  other_part_count: number;
  notes: string[];
  scheduler: Scheduler;
  reason: Record<"code" | "detail" | "meaning" | "advice", string | null>;
  least_nodes: Figure;
  dependencies: {
    condition: string;
    id: string | null;
    status: string | null;
    states: Record<string, number> | null;
  }[];
  dependency_count: number;
  any_dependency: boolean;
  quotas: Quota[];
  priority: {
    value: Figure;
    basis: string | null;
    factors: ({ partition: string; priority: number } & Record<Factor, Figure>)[];
  };
  nodes: (NodeCounts & { types: (NodeCounts & { type: string })[] }) | null;
  shorter:
    | (NodeCounts & {
        time_limit: number;
        partition?: string | null;
        reservation?: string | null;
        until?: Figure;
      })[]
    | null;
  rank: { position: number; of: number; partition: string; ahead: WhyJob[] } | null;
  no_rank: string | null;
  estimated_start: Figure;
  factors_read: Reading;
  quotas_read: Reading;
}

export type Why = Waiting | { pending: false };
