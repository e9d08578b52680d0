// Where the map's cells go. Nodes are blocks of one width, in rows.
import type { MapGpu, MapNode } from "./types";

export interface Spot {
  x: number;
  y: number;
  node: MapNode;
  gpu: MapGpu;
}

export interface Layout {
  /** The side of a cell. */
  size: number;
  height: number;
  blockWidth: number;
  /** In the order of the nodes, and then of their GPUs. */
  spots: Spot[];
  /** None where there is no room for names. */
  labels: { x: number; y: number; name: string }[];
}

/** From this size, a cell has its state's sign and a node its name. */
export const LEGIBLE_PX = 12;
const SIZES_PX = [18, 15, LEGIBLE_PX, 9, 7];
const SMALLEST_PX = 5;
/** On a phone, thousands of those would fill several screens. */
const SMALLEST_NARROW_PX = 3;
const NARROW_PX = 500;
const TALLEST_PX = 400;
const LABEL_PX = 17;
const LETTER_PX = 7;
const LONGEST_NAME = 16;

function layOutAt(nodes: MapNode[], width: number, size: number): Layout {
  const isNamed = size >= LEGIBLE_PX;
  const pitch = size + (size > LEGIBLE_PX ? 2 : 1);
  const gap = isNamed ? 10 : 3;
  const largest = (of: (node: MapNode) => number, limit: number): number =>
    nodes.reduce((most, node) => Math.max(most, Math.min(of(node), limit)), 1);
  const across = largest((node) => node.gpus.length, isNamed ? 8 : 4);
  const nameWidth = isNamed ? largest((node) => node.name.length, LONGEST_NAME) * LETTER_PX : 0;
  const blockWidth = Math.max(across * pitch, nameWidth);
  const perRow = Math.max(Math.floor((width + gap) / (blockWidth + gap)), 1);
  const layout: Layout = { size, height: 0, blockWidth, spots: [], labels: [] };
  let top = 0;

  nodes.forEach((node, at) => {
    const left = (at % perRow) * (blockWidth + gap);
    if (at && !left) top = layout.height + (isNamed ? gap / 2 : gap);
    if (isNamed) layout.labels.push({ x: left, y: top, name: node.name });
    node.gpus.forEach((gpu, seat) => {
      const y = top + (isNamed ? LABEL_PX : 0) + Math.floor(seat / across) * pitch;
      layout.spots.push({ x: left + (seat % across) * pitch, y, node, gpu });
      layout.height = Math.max(layout.height, y + pitch);
    });
  });
  return layout;
}

/** With the largest cells that keep the map low. */
export function layOut(nodes: MapNode[], width: number): Layout {
  for (const size of SIZES_PX) {
    const layout = layOutAt(nodes, width, size);
    if (layout.height <= TALLEST_PX) return layout;
  }
  return layOutAt(nodes, width, width < NARROW_PX ? SMALLEST_NARROW_PX : SMALLEST_PX);
}

/** The position of the cell at a point or just beside it, or -1. */
export function spotAt({ spots, size }: Layout, x: number, y: number): number {
  const reach = size / 2 + 1;
  return spots.findIndex(
    (spot) => Math.abs(spot.x + size / 2 - x) <= reach && Math.abs(spot.y + size / 2 - y) <= reach,
  );
}

/** The position to which a key moves; undefined if it is not one that does. */
export function moveBy({ spots }: Layout, at: number, key: string): number | undefined {
  const last = spots.length - 1;
  const from = spots[at];
  if (key === "Home") return 0;
  if (key === "End") return last;
  if (key === "ArrowLeft") return Math.max(at - 1, 0);
  if (key === "ArrowRight") return Math.min(at + 1, last);
  if (!from || (key !== "ArrowUp" && key !== "ArrowDown")) return undefined;
  let nearest = Infinity;
  spots.forEach((spot, position) => {
    const ahead = (spot.y - from.y) * (key === "ArrowDown" ? 1 : -1);
    const distance = ahead + 10 * Math.abs(spot.x - from.x);
    if (ahead > 0 && distance < nearest) [nearest, at] = [distance, position];
  });
  return at;
}
