import type { JSX } from "preact";
import { ChartCard, type Source } from "../../chart/ChartCard";
import { request } from "../../lib/api";
import { rangeEveryS, rangeParams, rangeSpan, type Range } from "../../lib/range";

interface QueueAnswer {
  period: number;
  private: { jobs: boolean; nodes: boolean };
  items: { labels: { name: string }; times: number[]; values: number[] }[];
}

/** labels goes from the hub's names of the series to those of their lines. */
function queueSource(labels: Record<string, string>, of: "jobs" | "nodes", range: Range): Source {
  return {
    key: JSON.stringify(range),
    everyS: rangeEveryS(range),
    load: async (points, signal) => {
      const params = { ...rangeParams(range), points };
      const answer = await request<QueueAnswer>("queue", { params, signal });
      const [from, to] = rangeSpan(range);
      const lines = Object.entries(labels).flatMap(([name, label]) =>
        answer.items
          .filter((series) => series.labels.name === name)
          .map((series) => ({ ...series, label })),
      );
      const why = answer.private[of]
        ? `Slurm's PrivateData keeps ${of} from you`
        : "the hub has no data from Slurm for this time range";
      return { lines, unit: "count", step: answer.period, from, to, why };
    },
  };
}

export function QueueCharts({ range }: { range: Range }): JSX.Element {
  return (
    <>
      <ChartCard
        label="Running and pending jobs"
        note="the whole cluster"
        source={queueSource({ running: "running", pending: "pending" }, "jobs", range)}
      />
      <ChartCard
        label="CPU allocation"
        note="the whole cluster"
        source={queueSource({ cpus_allocated: "allocated", cpu_count: "all CPUs" }, "nodes", range)}
      />
    </>
  );
}
