import type { JSX } from "preact";
import { ChartCard, loadMetric, type Source } from "../../chart/ChartCard";
import type { Plot } from "../../chart/data";
import { count } from "../../lib/format";
import { setParams, useRoute } from "../../lib/route";
import { Select } from "../../parts/Choice";
import type { View } from "./view";

interface Panel {
  label: string;
  isWholeNode?: boolean;
  /** From each metric to its line's name. All have one unit. */
  metrics: Record<string, string>;
}

const PANELS: Panel[] = [
  { label: "CPU", metrics: { "job.cpu_used": "used", "job.cpu_count": "allocated" } },
  { label: "Memory", metrics: { "job.mem_used": "used", "job.mem_limit": "limit" } },
  {
    label: "Node CPU",
    isWholeNode: true,
    metrics: { "cpu.util": "busy", "cpu.iowait": "waiting for I/O" },
  },
  {
    label: "Node memory",
    isWholeNode: true,
    metrics: { "mem.used": "used", "mem.total": "installed" },
  },
  {
    label: "Storage",
    isWholeNode: true,
    metrics: {
      "disk.read": "disk read",
      "disk.write": "disk write",
      "nfs.read": "NFS read",
      "nfs.write": "NFS write",
      "lustre.read": "Lustre read",
      "lustre.write": "Lustre write",
    },
  },
  {
    label: "Network",
    isWholeNode: true,
    metrics: {
      "net.rx": "received",
      "net.tx": "sent",
      "rdma.rx": "RDMA received",
      "rdma.tx": "RDMA sent",
    },
  },
];

/** Each line costs the hub a read of every node, so a larger job shows one node at a time. */
const MOST_NODES_TOGETHER = 8;

function sourceOf(panel: Panel, view: View, node: string): Source {
  async function load(points: number, signal: AbortSignal): Promise<Plot> {
    const { job, from, to } = view;
    const all: Plot = { lines: [], unit: "", step: 10, from, to };
    for (const [metric, label] of Object.entries(panel.metrics)) {
      const plot = await loadMetric({ metric, job, node, by: "job" }, { from, to }, points, signal);
      all.lines.push(
        ...plot.lines.filter(({ times }) => times.length).map((line) => ({ ...line, label })),
      );
      all.unit ||= plot.unit;
      all.step = plot.step;
      all.why ??= plot.why;
    }
    return all;
  }
  return { key: `${view.key} ${node}`, load, everyS: view.everyS };
}

export function HostCharts({ view, nodes }: { view: View; nodes: string[] }): JSX.Element {
  const asked = useRoute().params.get("node") ?? "";
  const together =
    nodes.length <= MOST_NODES_TOGETHER ? [["", `all ${count(nodes.length)} together`]] : [];
  const node = nodes.includes(asked) ? asked : together.length ? "" : (nodes[0] ?? "");
  const whole = `the whole node${node || nodes.length < 2 ? "'s" : "s'"}, other jobs included`;
  return (
    <>
      {nodes.length > 1 && (
        <Select
          label="CPU, memory, storage and network of node"
          options={
            Object.fromEntries([...together, ...nodes.map((name) => [name, name])]) as Record<
              string,
              string
            >
          }
          value={node}
          onChange={(chosen) => setParams({ node: chosen })}
        />
      )}
      <div class="columns">
        {PANELS.map((panel) => (
          <ChartCard
            key={panel.label}
            label={panel.label}
            note={panel.isWholeNode ? whole : "this job's own"}
            source={sourceOf(panel, view, node)}
            marks={view.marks}
            height={150}
          />
        ))}
      </div>
    </>
  );
}
