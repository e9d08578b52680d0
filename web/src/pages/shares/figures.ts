// The figures of `sweat share`, with its digits.
import { hours, UNKNOWN } from "../../lib/format";
import type { Figures } from "./types";

/** A little must not read as none. */
export function exactPercent(part: number | null | undefined): string {
  if (part == null) return UNKNOWN;
  if (part > 0 && part < 1e-6) return "<0.0001%";
  return `${(part * 100).toFixed(part > 0 && part < 0.001 ? 4 : 2)}%`;
}

export function factor(value: number | string | null): string {
  return typeof value === "number" ? value.toFixed(6) : (value ?? UNKNOWN);
}

/** Slurm gives a new account 0, the worst there is, until it has worked out its use. */
export function levelFs({ level_fs, cluster_usage, raw_shares }: Figures): string {
  const isNew =
    cluster_usage === null && level_fs === 0 && typeof raw_shares === "number" && raw_shares > 0;
  return isNew ? UNKNOWN : factor(level_fs);
}

/** Of time that was never judged, nobody knows what was lost. */
export function lostHours({ gpu_seconds, lost_seconds, unknown_seconds }: Figures): string {
  return unknown_seconds && unknown_seconds >= (gpu_seconds ?? 0) ? UNKNOWN : hours(lost_seconds);
}
