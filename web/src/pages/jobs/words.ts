// A job's figures in words, as the terminal has them.
import { count, hours, UNKNOWN } from "../../lib/format";
import type { State } from "../../lib/states";
import type { Job } from "./types";

/** One of Slurm's states, or a finding's kind. */
export function word(name: string): string {
  return name.toLowerCase().replace(/_/g, " ").replace("gpu", "GPU").replace("tcp", "TCP");
}

/** "2 running, 7 pending". */
export function stateCounts(counts: Record<string, number>): string {
  return Object.entries(counts)
    .map(([state, amount]) => `${count(amount)} ${word(state)}`)
    .join(", ");
}

export function taskCount(job: Job): number {
  return Object.values(job.tasks ?? {}).reduce((sum, amount) => sum + amount, 0);
}

export function progress(job: Job): string {
  if (job.tasks && taskCount(job)) return stateCounts(job.tasks);
  if (job.exit_code) return `${word(job.state)} (exit ${job.exit_code})`;
  return word(job.state) + (job.start === null && job.reason ? ` (${job.reason})` : "");
}

/** Without a verdict nothing is known to be lost, which is not the same as nothing lost. */
export function lostHours(held: { verdict: State | null; lost_seconds: number }): string {
  return held.verdict && held.verdict !== "unknown" ? hours(held.lost_seconds) : UNKNOWN;
}
