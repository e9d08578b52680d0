// The cells are painted. One real link lies over the chosen cell, so it acts as any link does.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useCell } from "../../lib/cell";
import { theme } from "../../lib/prefs";
import { go, href } from "../../lib/route";
import { useWidth } from "../../lib/size";
import { STATE_MEANINGS, type State } from "../../lib/states";
import { Swatch } from "../../parts/States";
import { layOut, moveBy, spotAt, type Spot } from "./layout";
import { paint } from "./paint";
import type { MapAnswer, MapJob } from "./types";

const JOBS_IN_TIP = 4;

function holdersOf({ gpu: [, , ...positions] }: Spot, jobs: MapJob[]): MapJob[] {
  return positions.flatMap((position) => jobs[position] ?? []);
}

/** Its one job, unless the trouble is the node's. */
function pathOf(spot: Spot, jobs: MapJob[]): string[] {
  const [job, other] = holdersOf(spot, jobs);
  return job && !other && spot.gpu[1] !== "down" ? ["jobs", job.id] : ["nodes", spot.node.name];
}

interface TipProps {
  spot: Spot;
  jobs: MapJob[];
  size: number;
  width: number;
  isByKey: boolean;
}

function Tip({ spot, jobs, size, width, isByKey }: TipProps): JSX.Element {
  const { node, x, y } = spot;
  const [index, state] = spot.gpu;
  const holders = holdersOf(spot, jobs);
  const side = x < width / 2 ? { left: x } : { right: width - x - size };
  return (
    <div class="tip" role="status" style={{ top: y + size + 6, ...side }}>
      <div>
        <Swatch state={state} />
        <strong>
          {node.name}:{index} {state}
        </strong>
      </div>
      <p class="muted">{STATE_MEANINGS[state]}</p>
      {holders.slice(0, JOBS_IN_TIP).map((job) => (
        <p key={job.id}>
          job {job.id} {job.name}, of {job.user}
        </p>
      ))}
      {holders.length > JOBS_IN_TIP && <p>and {holders.length - JOBS_IN_TIP} more</p>}
      {node.state && (
        <p>
          node {node.state}
          {node.reason && `: ${node.reason}`}
        </p>
      )}
      {isByKey && <p class="muted">Arrow keys move, Enter opens, N opens the node</p>}
    </div>
  );
}

export function GpuMap({ map, only }: { map: MapAnswer; only?: State }): JSX.Element {
  const [box, width] = useWidth<HTMLDivElement>();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [chosen, choose] = useState<{ at: number; by?: "key" | "pointer" }>({ at: 0 });
  const layout = useMemo(() => {
    const nodes = map.nodes.filter((node) => !only || node.gpus.some((gpu) => gpu[1] === only));
    return layOut(width ? nodes : [], width);
  }, [map, only, width]);
  const { size, height, spots } = layout;
  const at = Math.min(chosen.at, spots.length - 1);
  const spot = spots[at];
  const look = useCell(theme);
  const cursor = useRef<HTMLAnchorElement>(null);

  useLayoutEffect(() => {
    if (canvas.current) paint(canvas.current, layout, width, only);
  }, [layout, width, only, look]);
  useLayoutEffect(() => {
    if (chosen.by === "key") cursor.current?.scrollIntoView({ block: "nearest" });
  }, [chosen]);

  function point(event: MouseEvent): void {
    const found = spotAt(layout, event.offsetX, event.offsetY);
    const target = event.type === "click" && spots[found];
    choose(found < 0 ? { at } : { at: found, by: "pointer" });
    if (target) go(href(pathOf(target, map.jobs)));
  }

  function press(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const next = moveBy(layout, at, event.key);
    if (spot && event.key.toLowerCase() === "n") go(href(["nodes", spot.node.name]));
    if (event.key === "Escape") choose({ at });
    if (next === undefined) return;
    event.preventDefault();
    choose({ at: next, by: "key" });
  }

  return (
    <div ref={box} class="gpu-map" onPointerLeave={() => choose({ at })}>
      <canvas ref={canvas} style={{ height }} onMouseMove={point} onClick={point} />
      {layout.labels.map(({ x, y, name }) => (
        <a
          key={name}
          class="gpu-map-name"
          href={href(["nodes", name])}
          tabIndex={-1}
          style={{ left: x, top: y, maxWidth: layout.blockWidth }}
          onMouseEnter={() => choose({ at })}
        >
          {name}
        </a>
      ))}
      {spot && (
        <a
          ref={cursor}
          class="gpu-map-cursor"
          href={href(pathOf(spot, map.jobs))}
          aria-label={`GPU ${spot.node.name}:${spot.gpu[0]}, ${spot.gpu[1]}`}
          style={{ left: spot.x, top: spot.y, width: size, height: size }}
          onMouseEnter={() => choose({ at, by: chosen.by ?? "pointer" })}
          onFocus={() => choose({ at, by: chosen.by ?? "key" })}
          onBlur={() => choose({ at })}
          onKeyDown={press}
        />
      )}
      {spot && chosen.by && (
        <Tip spot={spot} jobs={map.jobs} size={size} width={width} isByKey={chosen.by === "key"} />
      )}
    </div>
  );
}
