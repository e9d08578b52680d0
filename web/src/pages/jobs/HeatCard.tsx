import type { JSX } from "preact";
import { AXIS_PX } from "../../chart/options";
import { useCell } from "../../lib/cell";
import { count, sentence } from "../../lib/format";
import { useApi, useLoad } from "../../lib/load";
import { theme } from "../../lib/prefs";
import { hrefWith, setParams, useRoute } from "../../lib/route";
import { useWidth } from "../../lib/size";
import type { List, Metric } from "../../lib/types";
import { Segments, Select } from "../../parts/Choice";
import { Await, Card, Empty, Notes } from "../../parts/Page";
import { loadReadings, loadStates } from "./heat";
import { HeatMap } from "./HeatMap";
import type { Report } from "./types";
import { gpuKey, oddGpus, type View } from "./view";

const USUAL: Record<string, string> = {
  "gpu.util": "Utilisation",
  "gpu.power": "Power",
  "gpu.mem_used": "Memory",
  "gpu.temperature": "Temperature",
  states: "States",
};

const MOST_ROWS = 2048;
const MOST_CELLS = 64_000;
const POINTS_STEP = 25;

/** A straggler may differ in its power or its clock alone. Its evidence names which. */
function stragglerMetric({ findings }: Report): string | undefined {
  const evidence = findings.find(({ kind }) => kind === "straggler")?.evidence;
  if (!evidence) return undefined;
  const sign = /: (power|.*clock)/.exec(evidence)?.[1];
  return !sign ? "gpu.util" : sign === "power" ? "gpu.power" : "gpu.sm_clock";
}

/** What shows the job's trouble. By its utilisation, a hung GPU looks the best of all. */
function firstMetric(report: Report): string {
  if (report.verdict === "hung" || report.state_now === "hung") return "states";
  if (report.gpus.every(({ slice }) => slice !== null)) return "gpu.engine_active";
  return stragglerMetric(report) ?? "gpu.util";
}

function StragglerHint({ report, shown }: { report: Report; shown?: string }): JSX.Element | null {
  const metric = stragglerMetric(report);
  if (!metric || metric === shown) return null;
  return (
    <a class="small" href={hrefWith({ metric, compare: true })}>
      Set the straggler against the others
    </a>
  );
}

export function HeatCard({ report, view }: { report: Report; view: View }): JSX.Element {
  const { params } = useRoute();
  const [ref, width] = useWidth<HTMLDivElement>();
  const look = useCell(theme);
  const metric = params.get("metric") ?? firstMetric(report);
  const odd = oddGpus(report);
  const rows = [...new Map(report.gpus.map((gpu) => [gpuKey(gpu), gpu]))].map(([key, gpu]) => ({
    key,
    label: report.parts.length ? key : gpu.name,
    odd: odd.get(key),
  }));
  const canCompare = rows.length > 1 && metric !== "states";
  const compares = canCompare && params.has("compare");
  const room = Math.min((width - AXIS_PX) / 2, MOST_CELLS / rows.length);
  const points = Math.max(Math.floor(room / POINTS_STEP), 1) * POINTS_STEP;
  const isTooLarge = rows.length > MOST_ROWS;
  const loaded = useLoad(
    width && !isTooLarge ? `${view.key} ${metric} ${points}` : null,
    (signal) =>
      metric === "states"
        ? loadStates(view, points, signal)
        : loadReadings(metric, view, points, signal),
    view.everyS,
  );
  const metrics = useApi<List<Metric>>("metrics", { limit: 1000 }, { everyS: Infinity }).data
    ?.items;
  const others = (metrics ?? []).filter(({ name, domain }) => domain === "gpu" && !USUAL[name]);
  const choose = (chosen: string): void => setParams({ metric: chosen });

  return (
    <Card
      title="GPUs over time"
      tools={
        <>
          <Segments label="Heat map of" options={USUAL} value={metric} onChange={choose} />
          <Select
            label="Other"
            options={{ "": "–", ...Object.fromEntries(others.map(({ name }) => [name, name])) }}
            value={USUAL[metric] ? "" : metric}
            onChange={choose}
          />
          {canCompare && (
            <label class="field">
              <input
                type="checkbox"
                checked={compares}
                onChange={(event) => setParams({ compare: event.currentTarget.checked })}
              />
              <span>Against the others</span>
            </label>
          )}
        </>
      }
    >
      <div ref={ref} class="chart-room">
        {isTooLarge ? (
          <Empty title="Too many GPUs" why={`a heat map shows up to ${count(MOST_ROWS)}`} />
        ) : (
          <Await loaded={loaded}>
            {(heat) =>
              heat.rows.size ? (
                <>
                  <HeatMap
                    key={look}
                    label={`${USUAL[metric] ?? metric} of each GPU`}
                    rows={rows}
                    heat={heat}
                    marks={view.marks}
                    compares={compares}
                  />
                  <Notes notes={heat.notes.map(sentence)} />
                </>
              ) : (
                <Empty
                  why={
                    heat.notes.at(-1) ?? `no agent reported ${metric} of these GPUs in this time`
                  }
                />
              )
            }
          </Await>
        )}
      </div>
      <StragglerHint report={report} shown={compares ? metric : undefined} />
    </Card>
  );
}
