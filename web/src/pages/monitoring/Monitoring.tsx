import "./monitoring.css";

import type { JSX } from "preact";
import { request } from "../../lib/api";
import { count } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useApi, useLoad } from "../../lib/load";
import { rangeLink, rangeParams, useRange, type Range } from "../../lib/range";
import { href, useRoute } from "../../lib/route";
import type { List } from "../../lib/types";
import { Await, Card, Empty, Notes, Page } from "../../parts/Page";
import { RangePicker } from "../../parts/RangePicker";
import type { BriefNode, NodeList } from "../nodes/types";
import { AddMetric } from "./AddMetric";
import { marksOf, useHappenings } from "./happenings";
import { Marked } from "./Marked";
import { MetricCharts } from "./MetricCharts";
import { MOST_NODES, NodePicker } from "./NodePicker";
import { QueueCharts } from "./QueueCharts";
import type { ChartedJob, Scope } from "./scope";

/** As many as there are colours. */
const DEFAULT_LINES = 7;
const JOBS_LOOKED_AT = 100;

interface Choice {
  nodes: string[];
  notes: string[];
}

/** The nodes of a host list, or else the first that have GPUs. */
async function resolve(list: string | null, signal: AbortSignal): Promise<Choice> {
  const which = list ? { node: list, limit: MOST_NODES } : { only: "gpus", limit: DEFAULT_LINES };
  const { items, total } = await request<NodeList<BriefNode>>("nodes", {
    params: { ...which, sort: "name", brief: true },
    signal,
  });
  const nodes = items.map(({ name }) => name);
  const named = list?.replace(/\[.*?\]/g, "[]").split(",") ?? [];
  const notes = named
    .filter((name) => name && !name.includes("[") && !nodes.includes(name))
    .map((name) => `There is no node ${name}.`);
  if (total === nodes.length) return { nodes, notes };
  const first = `These are the first ${nodes.length} of ${count(total)} nodes`;
  return { nodes, notes: [list ? `${first}: a chart takes no more.` : `${first} with GPUs.`] };
}

function Charts({ scope, range }: { scope?: Scope; range: Range }): JSX.Element {
  const nodes = scope?.by === "node" ? scope.nodes : [];
  const happenings = useHappenings(nodes, range);
  const hasNodes = nodes.length > 0;
  const marked = happenings.data?.items.filter(
    (item) => scope?.by !== "job" || scope.jobs.some(({ id }) => id === item.job),
  );
  const jobs = (
    <a href={href(["jobs"], { node: nodes.join(), ...rangeLink(range) })}>
      {hasNodes ? "Jobs on these nodes in this time range" : "Your jobs in this time range"}
    </a>
  );
  return (
    <>
      <div class="columns">
        {scope && <MetricCharts scope={scope} range={range} marks={marksOf(marked)} />}
        <QueueCharts range={range} />
      </div>
      <Card title={hasNodes ? "Findings and Xids" : "Open findings"} tools={jobs}>
        <Await loaded={happenings}>{(found) => <Marked {...found} hasLogs={hasNodes} />}</Await>
      </Card>
    </>
  );
}

function OfNodes({ range }: { range: Range }): JSX.Element {
  const list = useRoute().params.get("nodes");
  const loaded = useLoad(list ?? "", (signal) => resolve(list, signal), 60);
  return (
    <>
      <div class="tools">
        <NodePicker nodes={loaded.data?.nodes ?? []} />
      </div>
      <Await loaded={loaded}>
        {({ nodes, notes }) => (
          <>
            <Notes notes={notes} />
            {nodes.length ? (
              <Charts scope={{ by: "node", nodes }} range={range} />
            ) : (
              <Empty
                why={
                  list
                    ? "choose at least one node"
                    : "neither Slurm nor an agent has named a node with GPUs"
                }
              />
            )}
          </>
        )}
      </Await>
    </>
  );
}

/** For a viewer who may not see nodes' readings. The cluster's would cost a read of every node. */
function OfJobs({ range }: { range: Range }): JSX.Element {
  const loaded = useApi<List<ChartedJob & { start: number | null; gpu_count: number | null }>>(
    "jobs",
    { ...rangeParams(range), expand: true, sort: "elapsed", reverse: true, limit: JOBS_LOOKED_AT },
    { everyS: 30 },
  );
  return (
    <Await loaded={loaded}>
      {({ items }) => {
        const ran = items.filter((job) => job.start && job.gpu_count);
        const jobs = ran.slice(0, DEFAULT_LINES).sort((a, b) => (a.start ?? 0) - (b.start ?? 0));
        const which = ran.length > jobs.length ? `your ${jobs.length} longest jobs` : "your jobs";
        return (
          <>
            {jobs.length ? (
              <p class="muted">
                There is a line for each of {which}. A node's own would show what other people's
                jobs do.
              </p>
            ) : (
              <Card>
                <Empty why="no job of yours held GPUs in this time range, and the readings of nodes are for admins" />
              </Card>
            )}
            <Charts scope={jobs.length ? { by: "job", jobs } : undefined} range={range} />
          </>
        );
      }}
    </Await>
  );
}

export function Monitoring(): JSX.Element {
  const range = useRange("5m");
  const seesAll = useStatus().sees_all;
  const tools = (
    <>
      <AddMetric />
      <RangePicker range={range} />
    </>
  );
  return (
    <Page title="Monitoring" tools={tools}>
      {seesAll ? <OfNodes range={range} /> : <OfJobs range={range} />}
    </Page>
  );
}
