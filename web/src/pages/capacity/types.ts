import type { Scheduler, Seconds } from "../../lib/types";

export type Amounts = Record<
  "available" | "running" | "reserved" | "stranded" | "down" | "total",
  number
>;

export interface Band extends Amounts {
  from: number;
  time_limit: number | null;
}

export interface GpuMemory {
  gpu_memory: number | null;
  gpu_memory_max: number | null;
}

export interface Reservation {
  name: string;
  nodes: string;
  node_count: number;
  start: number;
  end: number;
  active: boolean;
  maintenance: boolean;
}

export interface Cluster {
  part: "gpu" | "cpu" | "largemem" | "all";
  jobs: "all" | "whole" | "shared";
  unit: "gpus" | "nodes" | "cores" | "memory";
  bands: Band[];
  types: (GpuMemory & { name: string; bands: Amounts[] })[];
  free: (GpuMemory & Amounts & { type: string | null })[];
  in_use: Seconds | null;
  reservations: Reservation[];
  notes: string[];
  scheduler: Scheduler;
}
