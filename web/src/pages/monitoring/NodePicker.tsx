import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count, sentence } from "../../lib/format";
import { useApi } from "../../lib/load";
import { href, setParams } from "../../lib/route";
import { Key } from "../../chart/Chart";
import { Dialog } from "../../parts/Dialog";
import { slurmState } from "../nodes/parts";
import { PartitionSelect, searchParams, useSettled } from "../nodes/search";
import type { BriefNode, NodeList } from "../nodes/types";
import { Checklist } from "./Checklist";

/** Each of so many lines has a colour and a dash of its own. */
export const MOST_NODES = 20;
const MOST_LISTED = 100;

function NodeDialog({ nodes, onClose }: { nodes: string[]; onClose: () => void }): JSX.Element {
  const [chosen, setChosen] = useState(nodes);
  const [search, setSearch] = useState("");
  const [partition, setPartition] = useState("");
  const settled = useSettled(search);
  const { data, error } = useApi<NodeList<BriefNode>>(
    "nodes",
    { ...searchParams(settled), partition, sort: "name", brief: true, limit: MOST_LISTED },
    { everyS: 600 },
  );
  const found = settled === search ? (data?.items.map(({ name }) => name) ?? []) : [];

  function apply(): undefined {
    if (!chosen.length) throw new Error("choose at least one node");
    setParams({ nodes: chosen.join() });
  }

  return (
    <Dialog title="Nodes" action="Show" onSubmit={apply} onClose={onClose}>
      <div class="tools">
        <input
          type="search"
          class="node-search"
          aria-label="Search nodes"
          placeholder="Name, type, state or gpu[01-04]"
          onInput={(event) => setSearch(event.currentTarget.value)}
          onKeyDown={(event) => {
            // The form would close on the old choice.
            if (event.key !== "Enter") return;
            event.preventDefault();
            if (found.length) setChosen(found.slice(0, MOST_NODES));
          }}
        />
        <PartitionSelect value={partition} onChange={setPartition} />
      </div>
      <div class="tools">
        <button
          type="button"
          disabled={!found.length}
          onClick={() => setChosen(found.slice(0, MOST_NODES))}
        >
          {found.length > MOST_NODES ? `Only the first ${MOST_NODES}` : "Only these"}
        </button>
        <button type="button" disabled={!chosen.length} onClick={() => setChosen([])}>
          None
        </button>
        {data && (
          <span class="muted push">
            {data.next && `the first ${MOST_LISTED} of `}
            {count(data.total)} found
          </span>
        )}
      </div>
      <Checklist
        items={data?.items.map((node) => ({
          name: node.name,
          detail: [node.gpu_type, node.partitions.join(", "), slurmState(node)]
            .filter(Boolean)
            .join(" · "),
        }))}
        empty={error && sentence(error.message)}
        chosen={chosen}
        most={MOST_NODES}
        onChange={setChosen}
      />
      <p class="muted small">
        {chosen.length} chosen, of at most {MOST_NODES}
        {chosen.length > 0 && `: ${chosen.join(", ")}`}
      </p>
    </Dialog>
  );
}

export function NodePicker({ nodes }: { nodes: string[] }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button onClick={() => setOpen(true)}>Choose nodes</button>
      <ul class="tools chips" aria-label="Chosen nodes">
        {nodes.map((name, at) => (
          <li key={name}>
            <Key line={{ label: name, times: [], values: [] }} at={at} />
            <a href={href(["nodes", name])}>{name}</a>
            <button
              class="quiet"
              aria-label={`Remove ${name}`}
              disabled={nodes.length === 1}
              title={nodes.length === 1 ? "At least one node is needed" : undefined}
              onClick={() => setParams({ nodes: nodes.filter((each) => each !== name).join() })}
            >
              ✕
            </button>
          </li>
        ))}
      </ul>
      {isOpen && <NodeDialog nodes={nodes} onClose={() => setOpen(false)} />}
    </>
  );
}
