import "./nodes.css";

import type { JSX } from "preact";
import { count, UNKNOWN } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useApi } from "../../lib/load";
import { href, setParams, useRoute } from "../../lib/route";
import { STATE_MEANINGS, STATES } from "../../lib/states";
import { Segments } from "../../parts/Choice";
import { NodeLink } from "../../parts/Findings";
import { Await, Card, Empty, Page } from "../../parts/Page";
import { Swatch } from "../../parts/States";
import { Pager, Table, type Column } from "../../parts/Table";
import { MOST_NODES } from "../monitoring/NodePicker";
import { NodePage } from "./NodePage";
import { agentStatus, Load, ratio, slurmState, Troubles } from "./parts";
import { PartitionSelect, searchParams, useSettled } from "./search";
import type { ListedNode, NodeList } from "./types";

const PAGE_ROWS = 50;
const GROUPS = {
  all: "All",
  trouble: "In trouble",
  down: "Down or drained",
  silent: "Not reporting",
  free: "With free GPUs",
};

function Cells({ node }: { node: ListedNode }): JSX.Element {
  const names = node.gpus.map((gpu) => `${gpu.name} ${gpu.state ?? "held"}`);
  return (
    <span class="gpu-cells" role="img" aria-label={names.join(", ") || "no GPUs"}>
      {node.gpus.map((gpu, at) => (
        <span key={at} title={names[at]}>
          <Swatch state={gpu.state ?? "held"} />
        </span>
      ))}
    </span>
  );
}

const COLUMNS: Column<ListedNode>[] = [
  { heading: "Node", sort: "name", cell: (node) => <NodeLink name={node.name} /> },
  { heading: "GPUs", sort: "free", falls: true, cell: (node) => <Cells node={node} /> },
  {
    heading: "Trouble",
    sort: "trouble",
    falls: true,
    cell: (node) => <Troubles troubles={node.troubles} />,
  },
  {
    heading: "State",
    sort: "state",
    isSpare: true,
    cell: (node) => (
      <>
        {slurmState(node)}
        {node.reason && (
          <div class="muted small">
            <span class="clip" title={node.reason}>
              {node.reason}
            </span>
          </div>
        )}
      </>
    ),
  },
  { heading: "Type", sort: "type", isSpare: true, cell: (node) => node.gpu_type ?? UNKNOWN },
  {
    heading: "GPU use",
    sort: "util",
    falls: true,
    isNumber: true,
    isSpare: true,
    cell: (node) => <Load value={node.util_mean} />,
  },
  {
    heading: "CPU use",
    sort: "cpu",
    falls: true,
    isNumber: true,
    isSpare: true,
    cell: (node) => <Load value={node.metrics["cpu.util"]} />,
  },
  {
    heading: "CPUs allocated",
    isNumber: true,
    isSpare: true,
    cell: (node) => ratio(node.cpus_allocated, node.cpu_count, "count"),
  },
  { heading: "Agent", isSpare: true, cell: agentStatus },
];

function Listing({ list }: { list: NodeList<ListedNode> }): JSX.Element {
  const seesAll = useStatus().sees_all;
  const shown = new Set(list.items.flatMap((node) => node.gpus.map((gpu) => gpu.state ?? "held")));
  const charted = list.items.slice(0, MOST_NODES).map((node) => node.name);
  return (
    <>
      {list.items.length ? (
        <Table
          label="Nodes"
          columns={COLUMNS}
          rows={list.items}
          rowKey={(node) => node.name}
          sort="trouble"
        />
      ) : (
        <Empty title="No nodes" why="none that Slurm or an agent has named fits these filters" />
      )}
      <div class="tools">
        <ul class="legend">
          {STATES.filter((state) => shown.has(state)).map((state) => (
            <li key={state} title={STATE_MEANINGS[state]}>
              <Swatch state={state} />
              {state}
            </li>
          ))}
        </ul>
        {charted.length > 0 && seesAll && (
          <a class="push" href={href(["monitoring"], { nodes: charted.join() })}>
            Chart {list.total > charted.length ? `the first ${charted.length}` : "these nodes"}
          </a>
        )}
      </div>
      {shown.has("held") && (
        <p class="muted small">The readings and states of other people's jobs are not shown.</p>
      )}
      <Pager next={list.next} shown={list.items.length} total={list.total} />
    </>
  );
}

function NodesPage(): JSX.Element {
  const { params } = useRoute();
  const search = params.get("search") ?? "";
  const loaded = useApi<NodeList<ListedNode>>("nodes", {
    ...searchParams(useSettled(search)),
    partition: params.get("partition"),
    only: params.get("only"),
    sort: params.get("sort") ?? "trouble",
    reverse: params.has("reverse"),
    cursor: params.get("cursor"),
    troubles: true,
    limit: PAGE_ROWS,
  });
  const counts = loaded.data?.counts;
  const groups = Object.entries(GROUPS).map(([key, name]): [string, string] => [
    key,
    counts ? `${name} ${count(counts[key])}` : name,
  ]);
  return (
    <Page title="Nodes">
      <div class="tools">
        <input
          type="search"
          class="node-search"
          aria-label="Search nodes"
          placeholder="Name, type, state or gpu[01-04]"
          value={search}
          onInput={(event) => setParams({ search: event.currentTarget.value, cursor: null }, true)}
        />
        <PartitionSelect
          value={params.get("partition") ?? ""}
          onChange={(partition) => setParams({ partition, cursor: null })}
        />
        <Segments
          label="Which nodes"
          options={Object.fromEntries(groups)}
          value={params.get("only") ?? "all"}
          onChange={(only) => setParams({ only: only !== "all" && only, cursor: null })}
        />
      </div>
      <Card>
        <Await loaded={loaded}>{(list) => <Listing list={list} />}</Await>
      </Card>
    </Page>
  );
}

export function Nodes({ id }: { id?: string }): JSX.Element {
  return id ? <NodePage name={id} /> : <NodesPage />;
}
