// What the parts of a job's page share: the time that they show, and what stands out.
import type { Mark } from "../../chart/data";
import { rangeSpan, type Range } from "../../lib/range";
import type { Finding, NodeEvent } from "../../lib/types";
import type { JobGpu, Report } from "./types";
import { word } from "./words";

export interface View {
  /** For the API. */
  job: string;
  from: number;
  to: number;
  /** Changes with the viewer's choice, and not as time goes by. */
  key: string;
  everyS: number;
  /** The chosen range has none of the run, so all of the run is shown. */
  isOutside: boolean;
  marks: Mark[];
}

const ENDED_EVERY_S = 120;

function marksOf(findings: Finding[], xids: NodeEvent[] | undefined): Mark[] {
  return [
    ...findings
      .filter(({ kind }) => kind !== "xid" || !xids)
      .map(({ kind, start, end }) => ({ from: start, to: end, label: word(kind) })),
    ...(xids ?? []).map((event) => ({
      from: event.time,
      to: event.last_time,
      label: `Xid ${event.xid ?? "?"} on ${event.gpu ?? event.node}`,
      isFault: true,
    })),
  ];
}

/** The part of the run that is in the range. undefined if it has not started. */
export function viewOf(report: Report, range?: Range, xids?: NodeEvent[]): View | undefined {
  const { start } = report;
  if (start === null) return undefined;
  const end = Math.max(report.end ?? report.scheduler.time ?? 0, start + 10);
  const [since, until] = range ? rangeSpan(range) : [start, end];
  const isOutside = until <= start || since >= end;
  const [from, to] = isOutside ? [start, end] : [Math.max(since, start), Math.min(until, end)];
  const job = report.run ?? report.id;
  return {
    job,
    from,
    to,
    key: JSON.stringify([job, range, report.end]),
    everyS: report.end ? ENDED_EVERY_S : (to - from) / 500,
    isOutside,
    marks: marksOf(report.findings, xids),
  };
}

/** An array's tasks may have had the same GPU. */
export function gpuKey({ job, name }: { job: string | null | undefined; name: string }): string {
  return `${job ?? ""} ${name}`;
}

/** By gpuKey, why a GPU is unlike the rest: a finding on only some, or else a state of its own. */
export function oddGpus({ gpus, findings, verdict, state_now: now }: Report): Map<string, string> {
  const odd = new Map<string, string>();
  for (const { job, kind, gpus: names } of findings)
    for (const name of 2 * names.length <= gpus.length ? names : [])
      if (!odd.has(gpuKey({ job, name })) || kind === "straggler")
        odd.set(gpuKey({ job, name }), word(kind));
  // With half of them named, the rest would all be odd too.
  const isFew = 2 * odd.size < gpus.length;
  const own = (gpu: JobGpu): string | undefined =>
    gpu.verdict !== verdict
      ? gpu.verdict
      : gpu.state_now && gpu.state_now !== now
        ? `${gpu.state_now} now`
        : undefined;
  for (const gpu of isFew ? gpus : []) {
    const why = own(gpu);
    if (why && !odd.has(gpuKey(gpu))) odd.set(gpuKey(gpu), why);
  }
  return odd;
}
