import type { JSX, RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { apiPath } from "../../lib/api";
import { duration, measure, sentence } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { busyCount, useApi } from "../../lib/load";
import { useRange, type Range } from "../../lib/range";
import { href, setParams, useRoute } from "../../lib/route";
import { fullTime } from "../../lib/time";
import { Findings } from "../../parts/Findings";
import { Await, Card, Facts, Page } from "../../parts/Page";
import { RangePicker } from "../../parts/RangePicker";
import { logLink, marksOf, useHappenings } from "../monitoring/happenings";
import { AddMetric } from "../monitoring/AddMetric";
import { MetricCharts } from "../monitoring/MetricCharts";
import { Gpus } from "./Gpus";
import { NodeJobs } from "./NodeJobs";
import { Events, NodeLog } from "./NodeLog";
import { agentStatus, ratio, slurmState, Troubles } from "./parts";
import type { WholeNode } from "./types";

function Summary({ node }: { node: WholeNode }): JSX.Element {
  const { metrics, agent } = node;
  const hasReadings = metrics["cpu.util"] !== undefined;
  const state = slurmState(node) + (node.reason ? `: ${node.reason}` : "");
  return (
    <Card>
      {node.troubles.length > 0 && <Troubles troubles={node.troubles} />}
      <Facts
        facts={[
          ["State in Slurm", state],
          ["Partitions", node.partitions.join(", ") || null],
          ["CPUs allocated", ratio(node.cpus_allocated, node.cpu_count, "count")],
          ["CPU use", hasReadings ? measure(metrics["cpu.util"], "%") : null],
          ["Memory allocated", ratio(node.memory_allocated, node.memory, "bytes")],
          [
            "Memory in use",
            hasReadings ? ratio(metrics["mem.used"], metrics["mem.total"], "bytes") : null,
          ],
          ["Agent", agentStatus(node)],
          ["Last reading", agent.time ? fullTime(agent.time) : null],
        ]}
      />
      {node.in_slurm === false && (
        <p>Slurm has no node of this name. If it should, correct the agent's --node.</p>
      )}
      {agent.shared_name && <p>Several agents report under this name, so none of them is heard.</p>}
      {Boolean(agent.clock_shift) && (
        <p>
          Its clock is about {duration(Math.abs(agent.clock_shift ?? 0))}{" "}
          {(agent.clock_shift ?? 0) > 0 ? "behind" : "ahead of"} the hub's. Readings are shifted to
          match.
        </p>
      )}
    </Card>
  );
}

function Sources({ node }: { node: WholeNode }): JSX.Element {
  const { sources, status } = node.agent;
  return (
    <Card title="The agent's sources">
      {sources.length ? (
        <ul class="sources">
          {sources.map(({ name, status, message, at_fault }) => (
            <li key={name}>
              {name} <span class={at_fault ? "tag warn" : "muted"}>{status}</span>
              {message && <p class="muted small">{sentence(message)}</p>}
            </li>
          ))}
        </ul>
      ) : (
        <p class="muted">
          {status === "reporting"
            ? "Its agent names none."
            : "Their health is unknown while no agent reports."}
        </p>
      )}
    </Card>
  );
}

function Present({ node }: { node: WholeNode }): JSX.Element {
  return (
    <>
      <Summary node={node} />
      <Gpus node={node} />
      {node.findings.length + node.events.length > 0 && (
        <div class="columns">
          {node.findings.length > 0 && (
            <Card title="Open findings">
              <Findings findings={node.findings} />
            </Card>
          )}
          {node.events.length > 0 && (
            <Card title="Latest Xids and driver events">
              <Events
                events={[...node.events].sort((a, b) => b.last_time - a.last_time)}
                tools={(event) => (
                  <a class="push" href={logLink(node.name, event.time, event.last_time)}>
                    Log then
                  </a>
                )}
              />
            </Card>
          )}
        </div>
      )}
    </>
  );
}

/** A link to the log lands on it, once what is above it has its size. */
function useLanding(): RefObject<HTMLDivElement> {
  const log = useRef<HTMLDivElement>(null);
  const isWanted = useRoute().params.get("show") === "log";
  useEffect(() => {
    if (!isWanted) return;
    const timer = setInterval(() => {
      if (busyCount.value || document.querySelector("[aria-busy]")) return;
      log.current?.scrollIntoView({ block: "center" });
      log.current?.focus({ preventScroll: true });
      setParams({ show: null }, true);
    }, 50);
    return () => clearInterval(timer);
  }, [isWanted]);
  return log;
}

function Past({ node, range }: { node: WholeNode; range: Range }): JSX.Element {
  const { name } = node;
  const happenings = useHappenings([name], range);
  const log = useLanding();
  return (
    <>
      <div class="columns">
        <MetricCharts
          scope={{ by: "gpu", nodes: [name] }}
          range={range}
          marks={marksOf(happenings.data?.items)}
        />
      </div>
      {happenings.error && (
        <p class="old-note">Findings and Xids may be unmarked: {happenings.error.message}.</p>
      )}
      <NodeJobs name={name} range={range} />
      <div ref={log} tabIndex={-1} class="landing">
        <NodeLog name={name} range={range} />
      </div>
    </>
  );
}

export function NodePage({ name }: { name: string }): JSX.Element {
  const loaded = useApi<WholeNode>(apiPath("nodes", name));
  const seesAll = useStatus().sees_all;
  const range = useRange("1h");
  const gpus = loaded.data?.gpus ?? [];
  return (
    <Page
      title={`Node ${name}`}
      subtitle={
        <>
          <a href={href(["nodes"])}>Nodes</a>
          {gpus.length > 0 && ` · ${gpus.length} × ${loaded.data?.gpu_type ?? "GPU"}`}
        </>
      }
    >
      <Await loaded={loaded}>
        {(node) => (
          <>
            <Present node={node} />
            <div class="page-head">
              <h2>Over time</h2>
              <div class="tools">
                {seesAll && <AddMetric />}
                <RangePicker range={range} />
              </div>
            </div>
            {seesAll ? (
              <Past node={node} range={range} />
            ) : (
              <>
                <p class="muted">
                  A node's charts and log tell of other people's jobs, so they are for admins. Each
                  of your jobs has the charts and Xids of its own GPUs.
                </p>
                <NodeJobs name={name} range={range} />
              </>
            )}
            <Sources node={node} />
          </>
        )}
      </Await>
    </Page>
  );
}
