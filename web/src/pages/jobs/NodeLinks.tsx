import type { JSX } from "preact";
import { useStatus } from "../../lib/hub";
import { rangeLink } from "../../lib/range";
import { href } from "../../lib/route";
import { Card } from "../../parts/Page";
import { Some } from "./Some";
import type { Report } from "./types";
import type { View } from "./view";

/** What ends a job is often logged just after it. */
const MARGIN_S = 60;

/** Slurm's host list, such as "gpu[01-03,07],rack[1-2]n[1-4]". */
function expand(list: string): string[] {
  return (list.match(/(?:[^,[]|\[[^\]]*\])+/g) ?? []).flatMap((entry) => {
    const [, before, ranges, after] = /^([^[]*)\[([^\]]*)\](.*)$/.exec(entry) ?? [];
    if (ranges === undefined) return [entry];
    return ranges.split(",").flatMap((range) => {
      const [first = "", last = first] = range.split("-");
      return Array.from({ length: Number(last) - Number(first) + 1 }, (_, at) =>
        expand(
          `${before ?? ""}${String(Number(first) + at).padStart(first.length, "0")}${after ?? ""}`,
        ),
      ).flat();
    });
  });
}

export function nodesOf(report: Report): string[] {
  return [...new Set([report, ...report.parts].flatMap(({ nodes }) => expand(nodes ?? "")))];
}

export function NodeLinks({ view, nodes }: { view: View; nodes: string[] }): JSX.Element {
  const isAdmin = useStatus().caller.role === "admin";
  const then = rangeLink({ from: view.from - MARGIN_S, to: view.to + MARGIN_S });
  return (
    <Card title="Its nodes, at that time">
      <Some rows={nodes} most={32}>
        {(names) => (
          <ul class="job-nodes">
            {names.map((name) => (
              <li key={name}>
                <a href={href(["nodes", name], then)}>{name}</a>
                {isAdmin && (
                  <a
                    class="small"
                    aria-label={`The log of ${name}`}
                    href={href(["nodes", name], { ...then, show: "log" })}
                  >
                    log
                  </a>
                )}
              </li>
            ))}
          </ul>
        )}
      </Some>
    </Card>
  );
}
