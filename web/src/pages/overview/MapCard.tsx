import type { JSX } from "preact";
import { count } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useApi } from "../../lib/load";
import { setParams, useRoute } from "../../lib/route";
import { STATE_MEANINGS, STATES, type State } from "../../lib/states";
import { Await, Card, Empty } from "../../parts/Page";
import { Swatch } from "../../parts/States";
import { GpuMap } from "./GpuMap";
import type { MapAnswer } from "./types";

/** A legend whose entries leave only the nodes with that state. That finds one GPU among thousands. */
function Sieve({ map, only }: { map: MapAnswer; only?: State }): JSX.Element {
  const counts = new Map<State, number>();
  for (const node of map.nodes)
    for (const [, state] of node.gpus) counts.set(state, (counts.get(state) ?? 0) + 1);
  return (
    <div class="legend gpu-sieve" role="group" aria-label="Show only one state">
      {STATES.filter((state) => counts.has(state) || state === only).map((state) => (
        <button
          key={state}
          title={`${STATE_MEANINGS[state]}; press to show only these`}
          aria-pressed={state === only}
          onClick={() => setParams({ only: state === only ? null : state })}
        >
          <Swatch state={state} />
          {state} <b>{count(counts.get(state) ?? 0)}</b>
        </button>
      ))}
    </div>
  );
}

export function MapCard(): JSX.Element | null {
  const asked = useRoute().params.get("only");
  const only = STATES.find((state) => state === asked);
  const isPrivate = useStatus().private.nodes;
  const loaded = useApi<MapAnswer>(isPrivate ? null : "map");
  if (isPrivate) return null;
  return (
    <Card title="Every GPU now" tools={loaded.data && <Sieve map={loaded.data} only={only} />}>
      <Await loaded={loaded}>
        {(map) =>
          !map.nodes.length ? (
            <Empty why="neither Slurm nor an agent has named a GPU" />
          ) : only && !map.nodes.some((node) => node.gpus.some((gpu) => gpu[1] === only)) ? (
            <Empty title="None" why={`no GPU is in the state ${only} now`} />
          ) : (
            <GpuMap map={map} only={only} />
          )
        }
      </Await>
    </Card>
  );
}
