// The findings and Xids of a time range: what the charts mark on their time axis.
import type { Mark } from "../../chart/data";
import { request } from "../../lib/api";
import { useLoad, type Loaded } from "../../lib/load";
import { rangeEveryS, rangeLink, rangeParams, rangeSpan, type Range } from "../../lib/range";
import { href, type Params } from "../../lib/route";
import { now } from "../../lib/time";
import type { Finding, List, NodeEvent } from "../../lib/types";
import { findingName } from "../../parts/Findings";

const MOST_OF_EACH = 300;
const AROUND_S = 300;

export interface Happening {
  from: number;
  to: number;
  isOpen: boolean;
  isFault: boolean;
  name: string;
  words: string | null;
  job: string | null;
  nodes: string[];
  gpus: string[];
}

export interface Happenings {
  /** The latest first. */
  items: Happening[];
  isComplete: boolean;
}

export function eventName({ kind, xid }: NodeEvent): string {
  return kind === "xid" ? `Xid ${xid ?? "?"}` : kind === "gpu_missing" ? "GPU missing" : kind;
}

function ofFinding(finding: Finding & { open?: boolean }): Happening {
  return {
    ...finding,
    from: finding.start,
    to: finding.end,
    isOpen: finding.open ?? true,
    isFault: ["gpu_lost", "xid"].includes(finding.kind),
    name: findingName(finding.kind),
    words: finding.evidence,
  };
}

function ofEvent(event: NodeEvent): Happening {
  return {
    from: event.time,
    to: event.last_time,
    isOpen: false,
    isFault: true,
    name: eventName(event),
    words: event.meaning,
    job: null,
    nodes: [event.node],
    gpus: event.gpu ? [event.gpu] : [],
  };
}

async function load(nodes: string[], range: Range, signal: AbortSignal): Promise<Happenings> {
  const [from, to] = rangeSpan(range);
  const params = {
    ...(nodes.length ? rangeParams(range) : {}),
    node: nodes.join(),
    limit: MOST_OF_EACH,
  };
  const [findings, events] = await Promise.all([
    request<List<Finding> & { complete?: boolean }>("findings", { params, signal }),
    nodes.length
      ? request<List<NodeEvent>>("events", { params: { ...params, kind: "xid" }, signal })
      : undefined,
  ]);
  // A finding spans all of a day's Xids, while the events tell each one's time.
  const items = [
    ...findings.items.filter(({ kind }) => !events || kind !== "xid").map(ofFinding),
    ...(events?.items.map(ofEvent) ?? []),
  ];
  return {
    items: items
      .filter((item) => item.to >= from && item.from <= to)
      .sort((a, b) => b.from - a.from),
    isComplete: !findings.next && !events?.next && findings.complete !== false,
  };
}

/** With no nodes, the open findings that the viewer may see. */
export function useHappenings(nodes: string[], range: Range): Loaded<Happenings> {
  return useLoad(
    JSON.stringify([nodes, range]),
    (signal) => load(nodes, range, signal),
    rangeEveryS(range),
  );
}

/** A link's time range, which shows what led up to a span and what came of it. */
export function around(from: number, to: number): Params {
  return rangeLink({ from: from - AROUND_S, to: Math.max(to + 1, Math.min(to + AROUND_S, now())) });
}

export function logLink(node: string, from: number, to: number): string {
  return href(["nodes", node], { ...around(from, to), show: "log" });
}

export function marksOf(items: Happening[] = []): Mark[] {
  return items.map(({ from, to, isFault, name, job, gpus, nodes: [node] }) => ({
    from,
    to,
    isFault,
    label: [name, gpus.length === 1 ? gpus[0] : node, job && `job ${job}`]
      .filter(Boolean)
      .join(", "),
    link: job ? href(["jobs", job]) : node && logLink(node, from, to),
  }));
}
