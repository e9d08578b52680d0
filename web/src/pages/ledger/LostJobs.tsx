import type { JSX } from "preact";
import { hours } from "../../lib/format";
import { WASTEFUL, type State } from "../../lib/states";
import { JobLink } from "../../parts/Findings";
import { StateBadge } from "../../parts/States";
import { Table, type Column } from "../../parts/Table";
import type { LedgerJob } from "./types";

function mostly({ states }: LedgerJob): State {
  return WASTEFUL.reduce((most, state) =>
    (states[state] ?? 0) > (states[most] ?? 0) ? state : most,
  );
}

const JOB_COLUMNS: Column<LedgerJob>[] = [
  { heading: "Job", cell: ({ id, run }) => <JobLink id={id} run={run} /> },
  { heading: "Name", isSpare: true, cell: ({ name }) => <span class="clip">{name}</span> },
  { heading: "User", cell: ({ user }) => user },
  { heading: "Mostly", cell: (job) => <StateBadge state={mostly(job)} /> },
  { heading: "GPU-hours", isNumber: true, isSpare: true, cell: (job) => hours(job.gpu_seconds) },
  { heading: "Lost", isNumber: true, cell: (job) => hours(job.lost_seconds) },
  {
    heading: "While queued",
    isNumber: true,
    isSpare: true,
    cell: (job) => hours(job.lost_while_queued_seconds),
  },
];

export function LostJobs({ jobs }: { jobs: LedgerJob[] }): JSX.Element {
  return (
    <Table
      label="The jobs that lost most"
      columns={JOB_COLUMNS}
      rows={jobs}
      rowKey={({ id, run }) => run ?? id}
    />
  );
}
