// The four charts of GPUs, and those of the metrics that the URL adds.
import type { JSX } from "preact";
import { ChartCard, metricSource, type Source } from "../../chart/ChartCard";
import type { Line, Mark, Plot } from "../../chart/data";
import type { Range } from "../../lib/range";
import { setParams } from "../../lib/route";
import { useAdded, useCatalogue } from "./AddMetric";

export interface Scope {
  /** What one line stands for. */
  by: "gpu" | "node" | "cluster";
  nodes: string[];
}

/** Every node has a line, if an empty one, so that it has one colour in all the charts. */
function withEveryNode(plot: Plot, nodes: string[]): Plot {
  const lineOf = (label: string): Line =>
    plot.lines.find((line) => line.label === label) ?? { label, times: [], values: [] };
  return { ...plot, lines: nodes.map(lineOf) };
}

function sourceOf(metric: string, { by, nodes }: Scope, range: Range): Source {
  const source = metricSource({ metric, by, node: nodes.join() }, range);
  return by === "node"
    ? { ...source, load: async (...how) => withEveryNode(await source.load(...how), nodes) }
    : source;
}

function asPercentage(part: Line, whole: Line | undefined): Line {
  const wholes = new Map(whole?.times.map((time, at) => [time, whole.values[at]]));
  const line: Line = { label: part.label, times: [], values: [] };
  part.values.forEach((value, at) => {
    const time = part.times[at] ?? 0;
    const all = wholes.get(time);
    if (!all) return;
    line.times.push(time);
    line.values.push((100 * value) / all);
  });
  return line;
}

function memorySource(scope: Scope, range: Range): Source {
  const used = sourceOf("gpu.mem_used", scope, range);
  const total = sourceOf("gpu.mem_total", scope, range);
  return {
    ...used,
    load: async (...how) => {
      const [parts, wholes] = await Promise.all([used.load(...how), total.load(...how)]);
      // Both list the same devices in one order, in which two GPUs may have had one name in turn.
      const lines = parts.lines.map((line, at) =>
        asPercentage(line, wholes.lines[at]?.label === line.label ? wholes.lines[at] : undefined),
      );
      return { ...parts, lines, unit: "%" };
    },
  };
}

/** How the readings of several devices make one line. */
function combining({ by }: Scope, isSum: boolean, isOfGpus = true): string | undefined {
  if (by === "gpu" || (by === "node" && !isOfGpus)) return undefined;
  const whose = by === "node" ? "each node's GPUs" : isOfGpus ? "all GPUs" : "all nodes";
  return isSum ? `sum of ${whose}; a gap if one is unread` : `mean of ${whose}`;
}

interface MetricChartsProps {
  scope: Scope;
  range: Range;
  marks: Mark[];
}

export function MetricCharts({ scope, range, marks }: MetricChartsProps): JSX.Element {
  const catalogue = useCatalogue();
  const added = useAdded();
  const usual: [string, Source, boolean][] = [
    ["GPU utilisation", sourceOf("gpu.util", scope, range), false],
    ["GPU memory in use", memorySource(scope, range), true],
    ["GPU temperature", sourceOf("gpu.temperature", scope, range), false],
    ["GPU power", sourceOf("gpu.power", scope, range), true],
  ];

  function addedChart(name: string): JSX.Element {
    const metric = catalogue?.find((known) => known.name === name);
    const isOfGpus = metric?.domain === "gpu";
    const by = scope.by === "gpu" && !isOfGpus ? "node" : scope.by;
    const how = combining(scope, metric?.aggregation === "sum", isOfGpus);
    const remove = (): void => setParams({ metrics: added.filter((each) => each !== name).join() });
    return (
      <ChartCard
        key={name}
        label={name}
        note={metric && metric.description + (how ? ` (${how})` : "")}
        source={sourceOf(name, { ...scope, by }, range)}
        marks={marks}
        tools={
          <button class="quiet" aria-label={`Remove ${name}`} onClick={remove}>
            ✕
          </button>
        }
      />
    );
  }

  return (
    <>
      {usual.map(([label, source, isSum]) => (
        <ChartCard
          key={label}
          label={label}
          note={combining(scope, isSum)}
          source={source}
          marks={marks}
        />
      ))}
      {catalogue && added.map(addedChart)}
    </>
  );
}
