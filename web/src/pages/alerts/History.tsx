import type { JSX } from "preact";
import { duration, hours, sentence } from "../../lib/format";
import { useApi } from "../../lib/load";
import { rangeParams, type Range } from "../../lib/range";
import { setParams, useRoute } from "../../lib/route";
import { shortTime } from "../../lib/time";
import type { List } from "../../lib/types";
import { Select } from "../../parts/Choice";
import { Await, Card, Empty } from "../../parts/Page";
import { Pager } from "../../parts/Table";
import { Places } from "./Places";
import type { Alert, Rule } from "./types";
import { listener, RuleLink, SEVERITIES, Tag } from "./words";

const PAGE_SIZE = 25;

function Entry({ alert }: { alert: Alert }): JSX.Element {
  const { fired, resolved, reason, evidence, advice, told, gpu_seconds } = alert;
  return (
    <li>
      <div class="tools">
        <Tag word={alert.severity} />
        <b>
          <RuleLink name={alert.rule} owner={alert.owner} />
        </b>
        <Places alert={alert} />
        <span class="push">
          <Tag word={alert.status} />{" "}
          <span class="muted">
            {resolved
              ? `${shortTime(fired)}, for ${duration(resolved - fired)}`
              : `since ${shortTime(fired)}`}
          </span>
        </span>
      </div>
      {evidence && (
        <p>
          <span class="muted">When it fired:</span> {evidence}.
        </p>
      )}
      {advice && !resolved && <p class="advice">{sentence(advice)}</p>}
      <p class="muted small">
        {resolved && reason && `Resolved: ${reason}. `}
        {Boolean(gpu_seconds) && `${hours(gpu_seconds)} GPU-hours at stake. `}
        {told.length > 0 && `Posted to ${told.map(listener).join(", ")}.`}
      </p>
    </li>
  );
}

export function AlertList({ alerts }: { alerts: Alert[] }): JSX.Element {
  return (
    <ul class="findings">
      {alerts.map((alert) => (
        <Entry key={alert.id} alert={alert} />
      ))}
    </ul>
  );
}

interface FilterProps {
  name: string;
  label: string;
  options: Record<string, string>;
}

/** A choice that is kept in the URL. */
export function Filter({ name, label, options }: FilterProps): JSX.Element {
  return (
    <Select<string>
      label={label}
      options={{ "": "any", ...options }}
      value={useRoute().params.get(name) ?? ""}
      onChange={(value) => setParams({ [name]: value, cursor: null })}
    />
  );
}

/** Of one rule, or of all. */
export function History({ rule, range }: { rule?: Rule; range: Range }): JSX.Element {
  const { params } = useRoute();
  const loaded = useApi<List<Alert>>("alerts", {
    ...Object.fromEntries(["status", "severity", "cursor"].map((key) => [key, params.get(key)])),
    ...rangeParams(range),
    rule: rule?.name,
    limit: PAGE_SIZE,
  });
  return (
    <Card
      title="History"
      tools={
        <>
          <Filter
            name="status"
            label="Status"
            options={{ firing: "firing", resolved: "resolved" }}
          />
          <Filter name="severity" label="Severity" options={SEVERITIES} />
        </>
      }
    >
      <Await loaded={loaded}>
        {({ items, next }) => {
          // The hub goes by the name alone, which rules of different owners may share.
          const alerts = items.filter(({ owner }) => !rule || owner === rule.owner);
          return (
            <>
              {alerts.length ? (
                <AlertList alerts={alerts} />
              ) : (
                <Empty
                  title="No alerts"
                  why={
                    next
                      ? "there may be some on the next page"
                      : "no such alert that you may see fired in this time range"
                  }
                />
              )}
              <Pager next={next} shown={alerts.length} />
            </>
          );
        }}
      </Await>
    </Card>
  );
}
