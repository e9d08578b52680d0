// Where a heat map's rows go, and how they are drawn.
import type uPlot from "uplot";
import { colour } from "../../lib/prefs";
import type { Heat } from "./heat";
import type { Shades } from "./shades";

export interface Row {
  key: string;
  label: string;
  /** Why it is unlike the rest. */
  odd?: string;
}

/** In pixels from the top. */
export interface Lane extends Row {
  top: number;
  height: number;
}

const LABEL_PX = 14;
const MAP_PX = 400;
const MOST_PINNED = 8;

/** Every row gets a pixel at least. Where they are too thin for names, the odd ones go on top. */
export function lanesOf(rows: Row[]): Lane[] {
  const height = Math.min(Math.max(Math.floor(MAP_PX / rows.length), 1), rows.length > 2 ? 26 : 40);
  const rank = ({ odd }: Row): number => Number(odd !== "straggler");
  const pinned = (height < LABEL_PX ? rows.filter(({ odd }) => odd) : [])
    .sort((one, other) => rank(one) - rank(other))
    .slice(0, MOST_PINNED);
  let bottom = 0;
  return [...pinned, ...rows.filter((row) => !pinned.includes(row))].map((row, at) => {
    const lane = { ...row, top: bottom, height: at < pinned.length ? LABEL_PX + 4 : height };
    bottom += lane.height;
    return lane;
  });
}

function drawLabels({ ctx, bbox }: uPlot, lanes: Lane[]): void {
  const ratio = devicePixelRatio;
  const [font, odd, plain] = ["font", "warn", "muted"].map(colour) as [string, string, string];
  let free = 0;
  ctx.textAlign = "right";
  ctx.textBaseline = "middle";
  for (const lane of lanes) {
    const middle = lane.top + lane.height / 2;
    if (middle - LABEL_PX / 2 < free) continue;
    free = middle + LABEL_PX * (lane.height < LABEL_PX ? 1.5 : 0.5);
    ctx.font = `${lane.odd ? "bold " : ""}${11 * ratio}px ${font}`;
    ctx.fillStyle = lane.odd ? odd : plain;
    ctx.fillText(
      (lane.odd ? "▶ " : "") + lane.label,
      bbox.left - 6 * ratio,
      bbox.top + middle * ratio,
      bbox.left - 6 * ratio,
    );
  }
}

/** What is not drawn shows the hatching behind the map. */
export function drawLanes(chart: uPlot, lanes: Lane[], heat: Heat, shades: Shades): void {
  const { ctx, bbox } = chart;
  const edges = Array.from({ length: heat.columns + 1 }, (_, column) => {
    const place = chart.valToPos(heat.since + column * heat.step, "x", true);
    return Math.round(Math.min(Math.max(place, bbox.left), bbox.left + bbox.width));
  });
  const [card, odd] = ["card", "text"].map(colour) as [string, string];
  const y = (pixels: number): number => Math.round(bbox.top + pixels * devicePixelRatio);
  ctx.save();
  for (const lane of lanes) {
    const [top, height] = [y(lane.top), y(lane.top + lane.height) - y(lane.top)];
    heat.rows.get(lane.key)?.forEach((value, column) => {
      const [left = 0, right = 0] = [edges[column], edges[column + 1]];
      const shade = value === null ? undefined : shades.of(value, column);
      if (!shade) return;
      ctx.fillStyle = shade;
      ctx.fillRect(left, top, right - left, height);
    });
    ctx.fillStyle = card;
    if (lane.height > 5) ctx.fillRect(bbox.left, top + height - 1, bbox.width, 1);
    if (!lane.odd || lane.height < LABEL_PX) continue;
    ctx.strokeStyle = odd;
    ctx.lineWidth = 2 * devicePixelRatio;
    ctx.strokeRect(bbox.left + 1, top + 1, bbox.width - 2, height - 3);
  }
  drawLabels(chart, lanes);
  ctx.restore();
}
