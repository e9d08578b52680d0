// The words of `sweat cluster`.
import { duration } from "../../lib/format";
import type { Band, Cluster, GpuMemory } from "./types";

export const GIB = 2 ** 30;

const NODES = { cpu: "CPU nodes", largemem: "large-memory nodes", gpu: "GPU nodes", all: "nodes" };
const JOBS = { all: "", whole: " for whole-node jobs", shared: " for jobs that share nodes" };
const UNITS = { nodes: "", cores: "Cores of ", memory: "GiB of memory of " };

export function title({ part, jobs, unit }: Cluster): string {
  const what = unit === "gpus" ? "GPUs" : UNITS[unit] + NODES[part];
  return `${what.charAt(0).toUpperCase()}${what.slice(1)}${JOBS[jobs]}, by the job's time limit`;
}

export function whyEmpty({ part, jobs }: Cluster): string {
  return `these partitions have no ${NODES[part]}${JOBS[jobs]}`;
}

export function bandName({ from, time_limit }: Band): string {
  if (time_limit === null) return from ? `>${duration(from)}` : "any time";
  return time_limit ? `${from ? duration(from) : "0"}–${duration(time_limit)}` : "unknown";
}

/** Such as " (80 GiB)", or nothing if no agent has told it. */
export function gpuMemory({ gpu_memory, gpu_memory_max }: GpuMemory): string {
  if (!gpu_memory) return "";
  const least = Math.round(gpu_memory / GIB);
  const most = Math.round((gpu_memory_max ?? 0) / GIB);
  return ` (${least}${most > least ? `–${most}` : ""} GiB)`;
}
