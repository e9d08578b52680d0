import { colour } from "../../lib/prefs";
import { STATE_SIGNS, STATES, type State } from "../../lib/states";
import { LEGIBLE_PX, type Layout } from "./layout";

/** The colour of a sign on a state's own. */
function inkOf(state: State): string {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.className = `state-${state}`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** With only, the cells of other states are faint. */
export function paint(
  canvas: HTMLCanvasElement,
  layout: Layout,
  width: number,
  only?: State,
): void {
  const { size, spots } = layout;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(layout.height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `700 ${Math.round(size * 0.45) + 4}px ${colour("font")}`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.strokeStyle = colour("muted");

  for (const state of STATES) {
    const own = spots.filter((spot) => spot.gpu[1] === state);
    const sign = STATE_SIGNS[state];
    pen.globalAlpha = only && only !== state ? 0.2 : 1;
    pen.fillStyle = colour(`state-${state}`);
    for (const { x, y } of own) {
      pen.beginPath();
      pen.roundRect(x, y, size, size, Math.floor(size / 6));
      pen.fill();
      // Black would be lost on the dark theme.
      if (state === "down") pen.strokeRect(x + 0.5, y + 0.5, size - 1, size - 1);
    }
    if (!sign || size < LEGIBLE_PX) continue;
    pen.fillStyle = inkOf(state);
    for (const { x, y } of own) pen.fillText(sign, x + size / 2, y + size / 2 + 1);
  }
}
