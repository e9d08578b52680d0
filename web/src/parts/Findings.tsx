import type { JSX } from "preact";
import { hours, sentence } from "../lib/format";
import { href } from "../lib/route";
import { shortTime } from "../lib/time";
import type { Finding } from "../lib/types";

const PLACES_SHOWN = 4;

/** id may be a run's. */
export function JobLink({ id, run }: { id: string; run?: string | null }): JSX.Element {
  return <a href={href(["jobs", run ?? id])}>{id}</a>;
}

/** name is a node's or a GPU's. */
export function NodeLink({ name }: { name: string }): JSX.Element {
  const [node = ""] = name.split(":");
  return node === "?" ? <span>{name}</span> : <a href={href(["nodes", node])}>{name}</a>;
}

export function findingName(kind: string): string {
  const name = kind.replace(/_/g, " ").replace("gpu", "GPU").replace("tcp", "TCP");
  return name.charAt(0).toUpperCase() + name.slice(1);
}

interface FindingsProps {
  findings: Finding[];
  /** In place of the time since which it is open. */
  when?: (finding: Finding) => JSX.Element;
}

export function Findings({ findings, when }: FindingsProps): JSX.Element {
  return (
    <ul class="findings">
      {findings.map((finding, at) => {
        const places = finding.gpus.length ? finding.gpus : finding.nodes;
        return (
          <li key={at}>
            <div class="tools">
              <strong>{findingName(finding.kind)}</strong>
              {finding.job && (
                <span>
                  job <JobLink id={finding.job} />
                </span>
              )}
              {places.slice(0, PLACES_SHOWN).map((name) => (
                <NodeLink key={name} name={name} />
              ))}
              {places.length > PLACES_SHOWN && <span>and {places.length - PLACES_SHOWN} more</span>}
              {when?.(finding) ?? <span class="muted">since {shortTime(finding.start)}</span>}
              {Boolean(finding.lost_seconds) && (
                <b class="push">{hours(finding.lost_seconds)} GPU-hours lost</b>
              )}
            </div>
            {finding.evidence && <p>{sentence(finding.evidence)}</p>}
            {finding.advice && <p class="advice">{sentence(finding.advice)}</p>}
          </li>
        );
      })}
    </ul>
  );
}
