// The four charts of GPUs, and those of the metrics that the URL adds.
import type { JSX } from "preact";
import { ChartCard, type Source } from "../../chart/ChartCard";
import type { Line, Mark } from "../../chart/data";
import type { Range } from "../../lib/range";
import { setParams } from "../../lib/route";
import { useAdded, useCatalogue } from "./AddMetric";
import { sourceOf, type Scope } from "./scope";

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
  const used = sourceOf({ metric: "gpu.mem_used", per_device: true }, scope, range);
  const total = sourceOf({ metric: "gpu.mem_total", per_device: true }, scope, range);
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

/** How the readings of several devices make one line, such as "mean". */
function combining({ by }: Scope, how: string, isOfGpus = true): string | undefined {
  if (by === "gpu" || (by === "node" && !isOfGpus)) return undefined;
  return `${how} of each ${by}'s ${isOfGpus ? "GPUs" : "nodes"}`;
}

/** A sum is unknown if one of its parts is. */
function asSum(source: Source): Source {
  return {
    ...source,
    load: async (...how) => {
      const plot = await source.load(...how);
      return {
        ...plot,
        why: plot.why?.replace(
          "no agent reported this metric",
          "this metric was not read for all that it adds up",
        ),
      };
    },
  };
}

interface MetricChartsProps {
  scope: Scope;
  range: Range;
  marks: Mark[];
}

export function MetricCharts({ scope, range, marks }: MetricChartsProps): JSX.Element {
  const catalogue = useCatalogue();
  const added = useAdded();
  const stat = scope.by !== "gpu" && "max";
  // Power is not added up, or a node that has lost a GPU would have no line.
  const usual: [string, Source, string][] = [
    ["GPU utilisation", sourceOf({ metric: "gpu.util" }, scope, range), "mean"],
    ["GPU memory in use", memorySource(scope, range), "mean"],
    ["GPU temperature", sourceOf({ metric: "gpu.temperature", stat }, scope, range), "hottest"],
    ["GPU power", sourceOf({ metric: "gpu.power", per_device: true }, scope, range), "mean"],
  ];

  function addedChart(name: string): JSX.Element {
    const metric = catalogue?.find((known) => known.name === name);
    const isOfGpus = metric?.domain === "gpu";
    const isSum = metric?.aggregation === "sum";
    const whose: Scope = scope.by === "gpu" && !isOfGpus ? { ...scope, by: "node" } : scope;
    const how = combining(scope, isSum ? "sum" : "mean", isOfGpus);
    const source = sourceOf({ metric: name }, whose, range);
    const remove = (): void => setParams({ metrics: added.filter((each) => each !== name).join() });
    return (
      <ChartCard
        key={name}
        label={name}
        note={
          metric &&
          metric.description + (how ? ` (${how}${isSum ? "; a gap if one is unread" : ""})` : "")
        }
        source={how && isSum ? asSum(source) : source}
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
      {usual.map(([label, source, how]) => (
        <ChartCard
          key={label}
          label={label}
          note={combining(scope, how)}
          source={source}
          marks={marks}
        />
      ))}
      {catalogue && added.map(addedChart)}
    </>
  );
}
