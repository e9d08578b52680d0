import "./monitoring.css";

import type { JSX } from "preact";
import { request } from "../../lib/api";
import { count } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useLoad } from "../../lib/load";
import { rangeLink, useRange, type Range } from "../../lib/range";
import { href, useRoute } from "../../lib/route";
import { Await, Card, Empty, Notes, Page } from "../../parts/Page";
import { RangePicker } from "../../parts/RangePicker";
import type { BriefNode, NodeList } from "../nodes/types";
import { AddMetric } from "./AddMetric";
import { marksOf, useHappenings } from "./happenings";
import { Marked } from "./Marked";
import { MetricCharts } from "./MetricCharts";
import { MOST_NODES, NodePicker } from "./NodePicker";
import { QueueCharts } from "./QueueCharts";

/** As many as there are colours. */
const DEFAULT_NODES = 7;

interface Choice {
  nodes: string[];
  notes: string[];
}

/** The nodes of a host list, or else the first that have GPUs. */
async function resolve(list: string | null, signal: AbortSignal): Promise<Choice> {
  const which = list ? { node: list, limit: MOST_NODES } : { only: "gpus", limit: DEFAULT_NODES };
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

/** With no nodes, it is of the cluster. */
function Charts({ nodes, range }: { nodes: string[]; range: Range }): JSX.Element {
  const happenings = useHappenings(nodes, range);
  const hasNodes = nodes.length > 0;
  const jobs = (
    <a href={href(["jobs"], { node: nodes.join(), ...rangeLink(range) })}>
      {hasNodes ? "Jobs on these nodes in this time range" : "Your jobs in this time range"}
    </a>
  );
  return (
    <>
      <div class="columns">
        <MetricCharts
          scope={{ by: hasNodes ? "node" : "cluster", nodes }}
          range={range}
          marks={marksOf(happenings.data?.items)}
        />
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
              <Charts nodes={nodes} range={range} />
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
      {seesAll ? (
        <OfNodes range={range} />
      ) : (
        <>
          <p class="muted">
            These lines are the whole cluster's: a node's own would show what other people's jobs
            do. Each of <a href={href(["jobs"])}>your jobs</a> has the charts of its own GPUs.
          </p>
          <Charts nodes={[]} range={range} />
        </>
      )}
    </Page>
  );
}
