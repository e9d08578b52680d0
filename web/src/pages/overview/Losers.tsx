// The jobs that lose most GPU-time.
import type { JSX } from "preact";
import { ERRAND_TIMEOUT_MS } from "../../lib/api";
import { count, hours, percent } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useApi } from "../../lib/load";
import { href } from "../../lib/route";
import { shortSpan } from "../../lib/time";
import type { List } from "../../lib/types";
import { Await, Card, Empty } from "../../parts/Page";
import { StateBadge } from "../../parts/States";
import { Table, type Column } from "../../parts/Table";
import type { Job } from "../jobs/types";
import { LostJobs } from "../ledger/LostJobs";
import type { LedgerAnswer } from "../ledger/types";
import { hrefNow } from "./links";

const JOBS_SHOWN = 10;

const COLUMNS: Column<Job>[] = [
  {
    heading: "Job",
    cell: (job) => (
      <a class="clip" href={href(["jobs", job.run ?? job.id])} title={job.name}>
        {job.id} {job.name}
      </a>
    ),
  },
  { heading: "User", isSpare: true, cell: (job) => <span class="clip">{job.user}</span> },
  { heading: "Now", cell: (job) => <StateBadge state={job.state_now} /> },
  { heading: "GPUs", isNumber: true, isSpare: true, cell: (job) => count(job.gpu_count) },
  {
    heading: "GPU-hours lost",
    isNumber: true,
    cell: (job) => (
      <>
        <b>{hours(job.lost_seconds)}</b>{" "}
        <span class="muted small overview-part" title="Of the GPU-time that it has held">
          {percent(job.lost_seconds / job.gpu_seconds)}
        </span>
      </>
    ),
  },
];

function Scope(): JSX.Element | null {
  if (useStatus().sees_all) return null;
  return <p class="muted small">Only jobs that you may see are listed.</p>;
}

export function LosersNow(): JSX.Element {
  const params = { state: "running", sort: "lost" };
  const loaded = useApi<List<Job>>("jobs", { ...params, limit: JOBS_SHOWN });
  return (
    <Card
      title="Running jobs that have lost most"
      tools={<a href={hrefNow(["jobs"], params)}>All running jobs</a>}
    >
      <Await loaded={loaded}>
        {({ items }) => {
          const jobs = items.filter((job) => job.lost_seconds);
          return jobs.length ? (
            <Table
              label="Running jobs"
              columns={COLUMNS}
              rows={jobs}
              rowKey={(job) => job.run ?? job.id}
            />
          ) : (
            <Empty title="None" why="no running job is known to have lost GPU-time" />
          );
        }}
      </Await>
      <Scope />
    </Card>
  );
}

/** By the ledger, which counts only what they lost within the span. */
export function LosersThen({ from, to }: { from: number; to: number }): JSX.Element {
  const loaded = useApi<LedgerAnswer>(
    "ledger",
    { by: "gpu-type", since: from, until: to },
    { everyS: 300, timeoutMs: ERRAND_TIMEOUT_MS },
  );
  return (
    <Card title={`Jobs that lost most, ${shortSpan(from, to)}`}>
      <Await loaded={loaded}>
        {({ jobs }) =>
          jobs.length ? (
            <LostJobs jobs={jobs} />
          ) : (
            <Empty title="None" why="no job is known to have lost GPU-time then" />
          )
        }
      </Await>
      <Scope />
    </Card>
  );
}
