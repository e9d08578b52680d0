import type { JSX } from "preact";
import { apiPath } from "../../lib/api";
import { count, duration, measure } from "../../lib/format";
import { useApi } from "../../lib/load";
import { useChosenRange } from "../../lib/range";
import { href } from "../../lib/route";
import { fullTime } from "../../lib/time";
import type { List, NodeEvent } from "../../lib/types";
import { Await, Card, Empty, Facts, Page } from "../../parts/Page";
import { RangePicker } from "../../parts/RangePicker";
import { GpuTable } from "./GpuTable";
import { HeatCard } from "./HeatCard";
import { HostCharts } from "./HostCharts";
import { JobTable } from "./JobTable";
import { NodeLinks, nodesOf } from "./NodeLinks";
import { Some } from "./Some";
import type { Report } from "./types";
import { Verdict } from "./Verdict";
import { viewOf } from "./view";
import { WhyCard } from "./WhyCard";
import { progress } from "./words";

function Subtitle({ report }: { report: Report }): JSX.Element {
  const { gpu_count: gpus, elapsed, time_limit: limit } = report;
  const time = `${report.end ? "after " : ""}${duration(elapsed)}${limit ? ` of ${duration(limit)}` : ""}`;
  return (
    <div class="tools">
      <span class="tag">{progress(report)}</span>
      {elapsed !== null && <span>{time}</span>}
      {gpus > 0 && <span>{`${count(gpus)} × ${report.gpu_type ?? "GPU"}`}</span>}
      {(["user", "account", "partition"] as const).map(
        (name) =>
          report[name] && (
            <span key={name}>
              {name} <a href={href(["jobs"], { [name]: report[name] })}>{report[name]}</a>
            </span>
          ),
      )}
      {report.interactive && <span class="tag">interactive</span>}
    </div>
  );
}

function Details({ report }: { report: Report }): JSX.Element {
  const { start, end, energy_joules: joules, run, id } = report;
  const family = /^(\d+)[_+]/.exec(id)?.[1];
  return (
    <Card title="Details">
      <Facts
        facts={[
          ["Submitted", fullTime(report.submit)],
          ["Started", start && fullTime(start)],
          ["Ended", end && fullTime(end)],
          ["Nodes", report.nodes],
          ["CPUs", report.cpu_count || null],
          ["QOS", report.qos],
          ["GPU energy", joules === null ? null : measure(joules / 3.6e6, "kWh")],
          ["Part of", family && <a href={href(["jobs", family])}>job {family}</a>],
          ["Run", run],
          ["Output", report.output],
        ]}
      />
    </Card>
  );
}

function Parts({ report }: { report: Report }): JSX.Element {
  const odd = new Set(report.outliers.map(({ job }) => job));
  const title = report.parts[0]?.id.includes("+") ? "Components" : "Tasks";
  return (
    <Card title={title}>
      <Some rows={report.parts} isOdd={({ id }) => odd.has(id)}>
        {(rows) => <JobTable label={title} rows={rows} />}
      </Some>
    </Card>
  );
}

function Reported({ report }: { report: Report }): JSX.Element {
  const range = useChosenRange();
  const { gpus, parts, other_runs: others } = report;
  const xids = useApi<List<NodeEvent>>(gpus.length ? "events" : null, {
    job: report.run ?? report.id,
    kind: "xid",
  });
  const view = viewOf(report, range, xids.data?.items);
  const waiting = [...parts, report].find(({ state }) => state === "PENDING");
  const nodes = nodesOf(report);

  return (
    <Page
      title={`Job ${report.id} ${report.name}`}
      subtitle={<Subtitle report={report} />}
      tools={view && <RangePicker range={range} whole="Whole job" />}
    >
      {(view ?? !waiting) && <Verdict report={report} />}
      {waiting && <WhyCard id={waiting.run ?? waiting.id} isPart={waiting !== report} />}
      {view?.isOutside && (
        <p class="banner">The job did not run in the chosen time range, so all of it is shown.</p>
      )}
      {view && gpus.length > 0 && <HeatCard report={report} view={view} />}
      {parts.length > 0 ? (
        <Parts report={report} />
      ) : (
        gpus.length > 0 && <GpuTable report={report} />
      )}
      {view && !parts.length && <HostCharts view={view} nodes={nodes} />}
      {view && nodes.length > 0 && <NodeLinks view={view} nodes={nodes} />}
      {others.length > 0 && (
        <Card title="Other runs of this id">
          <JobTable label="Other runs" rows={others} />
        </Card>
      )}
      <Details report={report} />
    </Page>
  );
}

/** id may be a run's. */
export function JobPage({ id }: { id: string }): JSX.Element {
  const loaded = useApi<Report>(apiPath("jobs", id));
  const { data, error } = loaded;
  const shown = <Await loaded={loaded}>{(report) => <Reported report={report} />}</Await>;
  if (data) return shown;
  return (
    <Page title={`Job ${/^[^:[]+:(\d+):\d+$/.exec(id)?.[1] ?? id}`}>
      <Card>
        {error ? <Empty title="This job cannot be shown" why={error.message} /> : shown}
        {error && <a href={href(["jobs"])}>Back to the jobs</a>}
      </Card>
    </Page>
  );
}
