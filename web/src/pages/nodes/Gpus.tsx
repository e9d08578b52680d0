import type { JSX } from "preact";
import { measure, sentence, UNKNOWN } from "../../lib/format";
import { JobLink } from "../../parts/Findings";
import { Card, Empty } from "../../parts/Page";
import { StateBadge } from "../../parts/States";
import { Table, type Column } from "../../parts/Table";
import { Load, ratio } from "./parts";
import type { Device, Gpu, WholeNode } from "./types";

/** A card that is split into slices has readings, and no state or holder. */
type Row = Gpu | Device;

function Holders({ gpu }: { gpu: Gpu }): JSX.Element {
  return (
    <>
      {gpu.jobs.map((job) => (
        <div key={job.run}>
          <JobLink id={job.id} run={job.run} /> {job.user}
        </div>
      ))}
      {gpu.hidden_jobs > 0 && <div class="muted">somebody else</div>}
      {gpu.shared && <div class="muted small">shared</div>}
      {!gpu.jobs.length && !gpu.hidden_jobs && <span class="muted">{UNKNOWN}</span>}
    </>
  );
}

function Health({ health }: Pick<Device, "health">): JSX.Element {
  if (!health.text) return <span class="muted">{health.status ?? UNKNOWN}</span>;
  return <span class={health.status === "failed" ? "tag bad" : "tag warn"}>{health.status}</span>;
}

function reading(heading: string, cell: (metrics: Row["metrics"]) => string): Column<Row> {
  return { heading, isNumber: true, isSpare: true, cell: (row) => cell(row.metrics) };
}

const COLUMNS: Column<Row>[] = [
  {
    heading: "GPU",
    cell: (row) => (
      <span title={[row.model, row.uuid, row.bus].filter(Boolean).join("\n")}>{row.name}</span>
    ),
  },
  {
    heading: "State",
    cell: (row) => ("state" in row ? <StateBadge state={row.state ?? "held"} /> : "split (MIG)"),
  },
  { heading: "Held by", cell: (row) => "state" in row && <Holders gpu={row} /> },
  {
    heading: "Use",
    isNumber: true,
    cell: (row) => (
      <Load
        value={row.metrics["slice" in row && row.slice !== null ? "gpu.engine_active" : "gpu.util"]}
      />
    ),
  },
  reading("Memory", (of) => ratio(of["gpu.mem_used"], of["gpu.mem_total"], "bytes")),
  reading("Power", (of) => ratio(of["gpu.power"], of["gpu.power_limit"], "W")),
  reading("Temperature", (of) => measure(of["gpu.temperature"], "°C")),
  reading("Clock", (of) => measure(of["gpu.sm_clock"], "MHz")),
  reading("Processes", (of) => measure(of["gpu.processes"], "count")),
  { heading: "Health", isSpare: true, cell: (row) => <Health health={row.health} /> },
];

/** Processes that are not its holder's. With no scheduler every process is outside a job. */
function strangers(node: WholeNode, gpu: Gpu): string[] {
  const isFound = node.findings.some(
    ({ kind, gpus }) => kind === "stray_process" && gpus.includes(gpu.name),
  );
  return (isFound || !node.state ? [] : gpu.processes).flatMap(({ pid, uid, raw_id, owner }) =>
    owner === "no_job"
      ? `${gpu.name} has process ${pid} of uid ${uid ?? UNKNOWN}, outside any job's cgroup.`
      : owner === "other_job"
        ? `${gpu.name} has process ${pid} of ${raw_id ? `job ${raw_id}` : "a job"}, which does not hold it.`
        : [],
  );
}

export function Gpus({ node }: { node: WholeNode }): JSX.Element {
  const rows: Row[] = [...node.gpus, ...node.split_cards];
  if (node.split_cards.length)
    rows.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  return (
    <Card title="GPUs now">
      {rows.length ? (
        <Table
          label="GPUs"
          columns={COLUMNS}
          rows={rows}
          rowKey={(row) => row.uuid ?? String(rows.indexOf(row))}
        />
      ) : (
        <Empty title="No GPUs" why="neither Slurm nor an agent has named one on this node" />
      )}
      {rows.map(
        ({ name, health }) =>
          health.text && (
            <div key={name}>
              <p>{`${name} has ${health.text}.`}</p>
              {health.advice && <p class="advice">{sentence(health.advice)}</p>}
            </div>
          ),
      )}
      {node.gpus
        .flatMap((gpu) => strangers(node, gpu))
        .map((text) => (
          <p key={text}>{text}</p>
        ))}
    </Card>
  );
}
