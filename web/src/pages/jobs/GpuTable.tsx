import type { JSX } from "preact";
import { measure, percent, UNKNOWN } from "../../lib/format";
import { useRoute } from "../../lib/route";
import { NodeLink } from "../../parts/Findings";
import { Card } from "../../parts/Page";
import { StateBadge } from "../../parts/States";
import { Table, type Column } from "../../parts/Table";
import { Some } from "./Some";
import { Spark } from "./Spark";
import type { JobGpu, Report } from "./types";
import { gpuKey, oddGpus } from "./view";
import { lostHours } from "./words";

/** Each one's key, heading and unit, and the key of its limit. */
const FIGURES = [
  ["mem_used_max", "Peak memory", "bytes", "mem_total"],
  ["power_mean", "Power", "W", "power_limit"],
  ["temperature_max", "Peak temp", "°C"],
  ["sm_active_mean", "SM", "%"],
  ["tensor_active_mean", "Tensor", "%"],
] as const;

const SORTS = ["util_mean" as const, "lost_seconds" as const, ...FIGURES.map(([key]) => key)];

function figureColumns(gpus: JobGpu[]): Column<JobGpu>[] {
  return FIGURES.filter(([key]) => gpus.some((gpu) => gpu[key] !== null)).map(
    ([key, heading, unit, limit]) => ({
      heading,
      sort: key,
      isNumber: true,
      isSpare: true,
      cell: (gpu) => (
        <>
          {measure(gpu[key], unit)}
          {limit && gpu[limit] !== null && (
            <span class="muted"> / {measure(gpu[limit], unit)}</span>
          )}
        </>
      ),
    }),
  );
}

export function GpuTable({ report }: { report: Report }): JSX.Element {
  const { params } = useRoute();
  const odd = oddGpus(report);
  const sort = SORTS.find((key) => key === params.get("sort"));
  const rows = report.gpus.map((gpu, at) => ({ ...gpu, at }));
  const now: Column<JobGpu> = {
    heading: "Now",
    isSpare: true,
    cell: (gpu) => <StateBadge state={gpu.state_now} />,
  };
  const columns: Column<JobGpu>[] = [
    {
      heading: "GPU",
      sort: "name",
      cell: (gpu) => (
        <>
          <NodeLink name={gpu.name} />
          {gpu.share < 1 && <span class="muted small"> {percent(gpu.share)} of the card</span>}{" "}
          {odd.has(gpuKey(gpu)) && <span class="tag job-odd">{odd.get(gpuKey(gpu))}</span>}
        </>
      ),
    },
    { heading: "Verdict", cell: (gpu) => <StateBadge state={gpu.verdict} /> },
    ...(report.state_now ? [now] : []),
    {
      heading: "Util",
      sort: "util_mean",
      isNumber: true,
      cell: (gpu) => (gpu.util_mean === null ? UNKNOWN : percent(gpu.util_mean / 100)),
    },
    { heading: "Over time", isSpare: true, cell: (gpu) => <Spark values={gpu.util_timeline} /> },
    ...figureColumns(rows),
    { heading: "GPU-h lost", sort: "lost_seconds", isNumber: true, isSpare: true, cell: lostHours },
  ];
  if (sort) rows.sort((a, b) => (a[sort] ?? Number.MAX_VALUE) - (b[sort] ?? Number.MAX_VALUE));
  if (params.has("reverse")) rows.reverse();

  return (
    <Card title="GPUs" subtitle="over the whole run">
      <Some rows={rows} isOdd={(gpu) => !sort && odd.has(gpuKey(gpu))}>
        {(some) => (
          <Table<(typeof rows)[number]>
            label="GPUs"
            columns={columns}
            rows={some}
            rowKey={(gpu) => String(gpu.at)}
            sort="name"
          />
        )}
      </Some>
    </Card>
  );
}
