import type { JSX } from "preact";
import { apiPath } from "../../lib/api";
import { count, duration } from "../../lib/format";
import { useApi } from "../../lib/load";
import { shortTime } from "../../lib/time";
import { JobLink } from "../../parts/Findings";
import { Await, Card, Empty } from "../../parts/Page";
import { StateBadge } from "../../parts/States";
import { Table, type Column } from "../../parts/Table";
import { Lines } from "./Lines";
import type { NodeCounts, Quota, Waiting, Why, WhyJob } from "./types";
import { causeLines, outlookLines, quotaAmount } from "./why";

const NODE_COLUMNS: Column<NodeCounts & { type: string }>[] = [
  { heading: "Node type", cell: ({ type }) => <span class="wrap">{type}</span> },
  ...(["Total", "Busy", "Idle", "Reserved", "Down"] as const).map((heading) => ({
    heading,
    isNumber: true,
    cell: (counts: NodeCounts) => count(counts[heading.toLowerCase() as keyof NodeCounts]),
  })),
];

function QuotaJobs({ quota }: { quota: Quota }): JSX.Element | null {
  const title = `The jobs that count towards ${quota.name} ${quota.tres ?? ""}`;
  const more = quota.job_count - quota.jobs.length;
  const columns: Column<WhyJob>[] = [
    { heading: "Job", cell: ({ id, run }) => <JobLink id={id} run={run} /> },
    { heading: "Name", cell: ({ name }) => <span class="clip">{name}</span> },
    { heading: "User", isSpare: true, cell: ({ user }) => user },
    { heading: "Has", isNumber: true, cell: ({ amount }) => quotaAmount(quota, amount) },
    { heading: "Started", isSpare: true, cell: ({ start }) => shortTime(start) },
    { heading: "Time limit", isSpare: true, cell: (job) => duration(job.time_limit) },
    { heading: "GPUs now", cell: (job) => <StateBadge state={job.state_now} /> },
  ];
  return quota.jobs.length ? (
    <Card title={title}>
      <Table label={title} columns={columns} rows={quota.jobs} rowKey={({ id }) => id} />
      {more > 0 && <p class="muted small">and {count(more)} more</p>}
    </Card>
  ) : null;
}

function Explained({ why, isPart }: { why: Waiting; isPart: boolean }): JSX.Element {
  const { code, meaning } = why.reason;
  return (
    <>
      <section class="card" aria-label="Why it waits">
        {isPart && <p class="muted">Why {why.job.id} waits</p>}
        <h2 class="job-verdict">
          <span class="word reason">{code ?? "pending"}</span>
          {meaning}
        </h2>
        <Lines lines={[...causeLines(why), ...outlookLines(why)]} />
      </section>
      {why.quotas.map((quota, at) => (
        <QuotaJobs key={at} quota={quota} />
      ))}
      {why.nodes && why.nodes.total > 0 && (
        <Card title="The nodes that could run it">
          <Table
            label="Node types"
            columns={NODE_COLUMNS}
            rows={why.nodes.types}
            rowKey={({ type }) => type}
          />
        </Card>
      )}
    </>
  );
}

/** isPart: it is some of an array's tasks, or a component, that waits. */
export function WhyCard({ id, isPart }: { id: string; isPart: boolean }): JSX.Element {
  return (
    <Await loaded={useApi<Why>(apiPath("why", id))}>
      {(why) =>
        why.pending ? <Explained why={why} isPart={isPart} /> : <Empty title="It no longer waits" />
      }
    </Await>
  );
}
