import type { JSX } from "preact";
import { measure, sentence, UNKNOWN } from "../../lib/format";
import { JobLink } from "../../parts/Findings";
import { Card, Empty } from "../../parts/Page";
import { StateBadge } from "../../parts/States";
import { Table, type Column } from "../../parts/Table";
import { Load, ratio, Troubles } from "./parts";
import type { Device, Gpu, Trouble, WholeNode } from "./types";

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

/** The findings that are about a card itself. */
const AILMENTS: Partial<Record<string, Trouble>> = {
  gpu_lost: { level: "fault", text: "lost" },
  xid: { level: "fault", text: "Xid" },
  cooling: { level: "warning", text: "cooling" },
  throttled: { level: "warning", text: "throttled" },
};

/** Its readings may be fine though the driver has reported a fault. */
function Health({ row: { name, health }, node }: { row: Row; node: WholeNode }): JSX.Element {
  const troubles = node.findings
    .filter(({ gpus }) => gpus.some((gpu) => `${name}/`.startsWith(`${gpu}/`)))
    .flatMap(({ kind }) => AILMENTS[kind] ?? []);
  if (health.text && health.status)
    troubles.unshift({
      level: health.status === "failed" ? "fault" : "warning",
      text: health.status,
    });
  return troubles.length ? (
    <Troubles troubles={[...new Set(troubles)]} />
  ) : (
    <span class="muted">{health.status ?? UNKNOWN}</span>
  );
}

function reading(heading: string, cell: (metrics: Row["metrics"]) => string): Column<Row> {
  return { heading, isNumber: true, isSpare: true, cell: (row) => cell(row.metrics) };
}

const NAME: Column<Row> = { heading: "GPU", cell: (row) => row.name };

const COLUMNS: Column<Row>[] = [
  NAME,
  {
    heading: "State",
    cell: (row) => ("state" in row ? <StateBadge state={row.state ?? "held"} /> : "split (MIG)"),
  },
  { heading: "Held by", cell: (row) => "state" in row && <Holders gpu={row} /> },
  {
    heading: "Use",
    isSpare: true,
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
];

const IDENTITY: Column<Row>[] = [
  NAME,
  { heading: "Model", cell: (row) => row.model ?? UNKNOWN },
  { heading: "UUID", cell: (row) => <code>{row.uuid ?? UNKNOWN}</code> },
  { heading: "Bus", cell: (row) => <code>{row.bus ?? UNKNOWN}</code> },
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
  const rowKey = (row: Row): string => row.uuid ?? String(rows.indexOf(row));
  const health: Column<Row> = {
    heading: "Health",
    cell: (row) => <Health row={row} node={node} />,
  };
  return (
    <Card title="GPUs now">
      {rows.length ? (
        <Table label="GPUs" columns={[...COLUMNS, health]} rows={rows} rowKey={rowKey} />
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
      {node.gpus.some((gpu) => !gpu.state) && (
        <p class="muted small">The readings and states of other people's jobs are not shown.</p>
      )}
      {rows.some((row) => row.uuid) && (
        <details class="identity">
          <summary>Models, UUIDs and buses</summary>
          <Table label="Cards" columns={IDENTITY} rows={rows} rowKey={rowKey} />
        </details>
      )}
    </Card>
  );
}
