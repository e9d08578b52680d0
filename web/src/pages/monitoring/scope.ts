// What the lines of a page's charts stand for, and how they are loaded.
import { loadMetric, metricSource, type Source } from "../../chart/ChartCard";
import type { Line, Plot } from "../../chart/data";
import { rangeSpan, type Range } from "../../lib/range";
import type { Params } from "../../lib/route";

export interface ChartedJob {
  id: string;
  run: string;
}

/** A line for each GPU of the nodes, for each node, or for each job. */
export type Scope = { by: "gpu" | "node"; nodes: string[] } | { by: "job"; jobs: ChartedJob[] };

const NO_VALUES = { times: [], values: [] };

/** Every node has a line, if an empty one, so that it has one colour in all the charts. */
function withEveryNode(plot: Plot, nodes: string[]): Plot {
  const lineOf = (label: string): Line =>
    plot.lines.find((line) => line.label === label) ?? { label, ...NO_VALUES };
  return { ...plot, lines: nodes.map(lineOf) };
}

function jobsSource(params: Params, jobs: ChartedJob[], range: Range): Source {
  return {
    ...metricSource({ ...params, job: jobs.map(({ run }) => run).join() }, range),
    load: async (points, signal) => {
      // With both of its ends given, the hub puts each job on the same grid.
      const [from, to] = rangeSpan(range);
      const all: Plot = { lines: [], unit: "", step: 10, from, to };
      for (const { id, run } of jobs) {
        const query = { ...params, job: run, by: "job" };
        const { lines, unit, step, why } = await loadMetric(query, { from, to }, points, signal);
        all.lines.push({ ...(lines[0] ?? NO_VALUES), label: `job ${id}` });
        Object.assign(all, { unit, step, why });
      }
      return all;
    },
  };
}

/** params has the metric, and how to combine its readings. */
export function sourceOf(params: Params, scope: Scope, range: Range): Source {
  if (scope.by === "job") return jobsSource(params, scope.jobs, range);
  const { by, nodes } = scope;
  const source = metricSource({ ...params, by, node: nodes.join() }, range);
  return by === "node"
    ? { ...source, load: async (...how) => withEveryNode(await source.load(...how), nodes) }
    : source;
}
