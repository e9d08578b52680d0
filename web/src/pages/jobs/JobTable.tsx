import type { JSX } from "preact";
import { count, duration, percent, plural } from "../../lib/format";
import { shortTime } from "../../lib/time";
import { JobLink } from "../../parts/Findings";
import { StateBadge, StateBar } from "../../parts/States";
import { Table, type Column } from "../../parts/Table";
import { Spark } from "./Spark";
import type { Job } from "./types";
import { lostHours, progress, taskCount, word } from "./words";

function clipped(text: string | null): JSX.Element {
  return (
    <span class="clip" title={text ?? undefined}>
      {text}
    </span>
  );
}

function course(job: Job): JSX.Element | null {
  if (job.util_timeline?.length) return <Spark values={job.util_timeline} />;
  return job.gpu_seconds > 0 ? <StateBar amounts={job.states} /> : null;
}

const COLUMNS: Column<Job>[] = [
  {
    heading: "Job",
    sort: "id",
    cell: (job) => (
      <>
        <JobLink id={job.id} run={job.run} />
        {job.tasks && <span class="muted small tasks"> ({plural(taskCount(job), "task")})</span>}
      </>
    ),
  },
  { heading: "Name", sort: "name", cell: (job) => clipped(job.name) },
  { heading: "User", sort: "user", isSpare: true, cell: (job) => clipped(job.user) },
  {
    heading: "State",
    sort: "state",
    isSpare: true,
    cell: (job) => <span title={progress(job)}>{word(job.state)}</span>,
  },
  { heading: "Started", sort: "start", isSpare: true, cell: (job) => shortTime(job.start) },
  {
    heading: "Time",
    sort: "elapsed",
    isNumber: true,
    isSpare: true,
    cell: (job) => duration(job.elapsed),
  },
  {
    heading: "GPUs",
    sort: "gpus",
    isNumber: true,
    isSpare: true,
    cell: (job) => count(job.gpu_count),
  },
  {
    heading: "Verdict",
    sort: "verdict",
    cell: (job) =>
      job.verdict ? (
        <StateBadge state={job.verdict} />
      ) : (
        <span class="muted">
          {clipped(job.state === "PENDING" ? (job.reason ?? "pending") : "–")}
        </span>
      ),
  },
  {
    heading: "Now",
    sort: "now",
    isSpare: true,
    cell: (job) => <StateBadge state={job.state_now} />,
  },
  {
    heading: "Util",
    sort: "util",
    isNumber: true,
    isSpare: true,
    cell: (job) => percent(job.util_mean === null ? null : job.util_mean / 100),
  },
  { heading: "Over time", isSpare: true, cell: course },
  { heading: "GPU-h lost", sort: "lost", falls: true, isNumber: true, cell: lostHours },
];

const UNSORTED = COLUMNS.map((column) => ({ ...column, sort: undefined }));

/** With sort, its headings ask for another order. */
export function JobTable(props: { label: string; rows: Job[]; sort?: string }): JSX.Element {
  return (
    <div class="job-table">
      <Table
        {...props}
        columns={props.sort ? COLUMNS : UNSORTED}
        rowKey={(job) => job.run ?? `${job.id} ${job.submit}`}
      />
    </div>
  );
}
