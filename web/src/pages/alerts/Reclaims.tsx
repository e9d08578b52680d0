// What `sweat reclaim` shows.
import type { JSX } from "preact";
import { count, duration, sentence, UNKNOWN } from "../../lib/format";
import { useApi } from "../../lib/load";
import { rangeParams, type Range } from "../../lib/range";
import { useRoute } from "../../lib/route";
import { shortTime } from "../../lib/time";
import { JobLink } from "../../parts/Findings";
import { LongTable } from "../../parts/LongTable";
import { Await, Card, Empty, Facts } from "../../parts/Page";
import { StateBadge } from "../../parts/States";
import { Pager, Table, type Column } from "../../parts/Table";
import type { IdleJob, Reclaim, ReclaimAnswer, WatchedJob } from "./types";
import { spaced, Tag } from "./words";

const PAGE_SIZE = 50;

const MODES = {
  off: "Reclaiming is off. An admin can start with mode = dry_run under [reclaim] in the hub's settings.",
  dry_run: "This is a dry run: what would be done is recorded, and nobody is told.",
  warn: "Owners of idle or hung jobs are warned, and no job is cancelled.",
  cancel: "Owners of idle or hung jobs are warned, and idle jobs are cancelled.",
};

const JOB_COLUMNS: Column<IdleJob>[] = [
  { heading: "Job", cell: ({ job, run }) => <JobLink id={job} run={run} /> },
  { heading: "Name", isSpare: true, cell: ({ name }) => <span class="clip">{name}</span> },
  { heading: "User", isSpare: true, cell: ({ user }) => user },
  { heading: "State", isSpare: true, cell: ({ state }) => <StateBadge state={state} /> },
];

const WHY: Column<IdleJob> = {
  heading: "Why",
  cell: ({ reason, evidence }) => (
    <span class="wrap">
      {reason && sentence(reason)} {evidence && <span class="muted">{sentence(evidence)}</span>}
    </span>
  ),
};

const WATCHED_COLUMNS: Column<WatchedJob>[] = [
  ...JOB_COLUMNS,
  { heading: "Since", isSpare: true, cell: ({ since }) => shortTime(since) },
  { heading: "Stage", cell: ({ stage }) => <Tag word={stage} /> },
  {
    heading: "Next step",
    isSpare: true,
    cell: ({ next_action, next_time }) =>
      next_action && next_time ? `${spaced(next_action)}, ${shortTime(next_time)}` : UNKNOWN,
  },
  { heading: "Cancel from", cell: ({ cancel_time }) => shortTime(cancel_time) },
  WHY,
];

const RECORD_COLUMNS: Column<Reclaim>[] = [
  { heading: "Time", cell: ({ time }) => shortTime(time) },
  ...JOB_COLUMNS,
  { heading: "Action", cell: ({ action }) => spaced(action) },
  { heading: "Outcome", cell: ({ outcome }) => <Tag word={outcome} /> },
  WHY,
];

function Mode({ reclaim }: Pick<ReclaimAnswer, "reclaim">): JSX.Element {
  const { mode, polls_slurm, operator_problem } = reclaim;
  const cancels = mode !== "warn";
  const problem = polls_slurm
    ? cancels && operator_problem
    : "this hub does not get its jobs from Slurm itself, so it does nothing";
  return (
    <Card title="Reclaiming idle GPUs">
      <p>{MODES[mode]}</p>
      {mode !== "off" && (
        <>
          <Facts
            facts={[
              ["Warn after", duration(reclaim.warn_after)],
              ["Again after", duration(reclaim.warn_again_after)],
              ["Cancel after", cancels ? duration(reclaim.cancel_after) : null],
              ["At most", cancels ? `${count(reclaim.max_per_hour)} an hour` : null],
            ]}
          />
          {problem && <p class="problem">{sentence(problem)}</p>}
        </>
      )}
    </Card>
  );
}

export function Reclaims({ range }: { range: Range }): JSX.Element {
  const loaded = useApi<ReclaimAnswer>("reclaims", {
    ...rangeParams(range),
    cursor: useRoute().params.get("cursor"),
    limit: PAGE_SIZE,
  });
  return (
    <Await loaded={loaded}>
      {({ reclaim, jobs, items, next }) => (
        <>
          <Mode reclaim={reclaim} />
          {jobs && jobs.length > 0 && (
            <Card title="On their way now">
              <LongTable
                label="On their way"
                columns={WATCHED_COLUMNS}
                rows={jobs}
                rowKey={({ run }) => run}
                first={20}
              />
            </Card>
          )}
          <Card title="Audit record">
            {items.length ? (
              <Table
                label="Audit record"
                columns={RECORD_COLUMNS}
                rows={items}
                rowKey={({ id }) => `${id}`}
              />
            ) : (
              <Empty
                title="No entries"
                why="no job that you may see was warned or cancelled in this time range"
              />
            )}
            <Pager next={next} shown={items.length} />
          </Card>
        </>
      )}
    </Await>
  );
}
