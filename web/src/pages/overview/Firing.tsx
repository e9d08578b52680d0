import type { JSX } from "preact";
import { useApi } from "../../lib/load";
import type { List } from "../../lib/types";
import { hrefNow } from "./links";
import type { FiringAlert } from "./types";

const MOST_ALERTS = 100;
const RULES_SHOWN = 6;
const SEVERITIES = ["critical", "warning", "info"];

/** The gravest first. */
function byRule(alerts: FiringAlert[]): [string, FiringAlert, number][] {
  const rules = new Map<string, [string, FiringAlert, number]>();
  for (const alert of alerts) {
    const name = alert.owner ? `${alert.owner}/${alert.rule}` : alert.rule;
    rules.set(name, [name, alert, (rules.get(name)?.[2] ?? 0) + 1]);
  }
  return [...rules.values()].sort(
    ([, a], [, b]) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
}

/** One line, and none while no alert fires. */
export function Firing(): JSX.Element | null {
  const { data, error } = useApi<List<FiringAlert>>("alerts", {
    status: "firing",
    limit: MOST_ALERTS,
  });
  if (error) return <p class="old-note">It is not known which alerts fire: {error.message}.</p>;
  if (!data?.items.length) return null;
  const rules = byRule(data.items);
  return (
    <section class="tools overview-firing" aria-label="Firing alerts">
      <strong>Firing</strong>
      {rules.slice(0, RULES_SHOWN).map(([name, { severity, place }, number]) => (
        <a key={name} class={`tag ${severity}`} href={hrefNow(["alerts", name])}>
          {severity}: {name}{" "}
          <span>· {number > 1 ? `×${number}${data.next ? "+" : ""}` : place}</span>
        </a>
      ))}
      {(rules.length > RULES_SHOWN || data.next) && <a href={hrefNow(["alerts"])}>and more</a>}
    </section>
  );
}
