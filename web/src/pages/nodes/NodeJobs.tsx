import type { JSX } from "preact";
import { count, hours } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useApi } from "../../lib/load";
import { rangeLink, rangeParams, type Range } from "../../lib/range";
import { href } from "../../lib/route";
import type { State } from "../../lib/states";
import { shortTime } from "../../lib/time";
import type { List } from "../../lib/types";
import { JobLink } from "../../parts/Findings";
import { Await, Card, Empty } from "../../parts/Page";
import { StateBadge } from "../../parts/States";
import { Table, type Column } from "../../parts/Table";

const ROWS = 15;

interface Job {
  id: string;
  run: string;
  name: string | null;
  user: string | null;
  state: string;
  start: number | null;
  end: number | null;
  gpu_count: number | null;
  verdict: State | null;
  lost_seconds: number | null;
}

const COLUMNS: Column<Job>[] = [
  { heading: "Job", cell: (job) => <JobLink id={job.id} run={job.run} /> },
  { heading: "Name", isSpare: true, cell: (job) => <span class="clip">{job.name}</span> },
  { heading: "User", cell: (job) => job.user },
  { heading: "State", cell: (job) => job.state.toLowerCase().replace(/_/g, " ") },
  { heading: "Started", isSpare: true, cell: (job) => shortTime(job.start) },
  { heading: "Ended", isSpare: true, cell: (job) => shortTime(job.end) },
  { heading: "GPUs", isNumber: true, isSpare: true, cell: (job) => count(job.gpu_count) },
  { heading: "Verdict", cell: (job) => <StateBadge state={job.verdict} /> },
  {
    heading: "GPU-hours lost",
    isNumber: true,
    isSpare: true,
    cell: (job) => hours(job.lost_seconds),
  },
];

export function NodeJobs({ name, range }: { name: string; range: Range }): JSX.Element {
  const seesAll = useStatus().sees_all;
  const loaded = useApi<List<Job> & { total: number }>(
    "jobs",
    { node: name, ...rangeParams(range), expand: true, sort: "start", reverse: true, limit: ROWS },
    { everyS: 30 },
  );
  const all = loaded.data?.next && (
    <a href={href(["jobs"], { node: name, ...rangeLink(range) })}>
      All {count(loaded.data.total)} jobs
    </a>
  );
  return (
    <Card title={seesAll ? "Jobs that ran here" : "Your jobs that ran here"} tools={all}>
      <Await loaded={loaded}>
        {({ items }) =>
          items.length ? (
            <Table label="Jobs" columns={COLUMNS} rows={items} rowKey={(job) => job.run} />
          ) : (
            <Empty title="None in this time range" />
          )
        }
      </Await>
    </Card>
  );
}
