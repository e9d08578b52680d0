import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { apiPath } from "../../lib/api";
import { useCell } from "../../lib/cell";
import { duration, measure, sentence } from "../../lib/format";
import { useApi } from "../../lib/load";
import type { Range } from "../../lib/range";
import { href } from "../../lib/route";
import { Await, Card, Facts, Notes, Page } from "../../parts/Page";
import { ActionDialog, type Action } from "./Actions";
import { lastChange, useRights } from "./changes";
import { Deliveries } from "./Deliveries";
import { History } from "./History";
import { Replay } from "./Replay";
import { RuleStatus } from "./Rules";
import { Standing } from "./Standing";
import { Tabs, useView } from "./Tabs";
import type { FullRule } from "./types";
import { Tag, threshold, withoutFlags } from "./words";

function Terms({ rule }: { rule: FullRule }): JSX.Element {
  const { resolves_at, resolves_after, unit } = rule;
  const at = resolves_at === null ? "" : `at ${measure(resolves_at, unit ?? "")}, `;
  return (
    <Card>
      <Facts
        facts={[
          ["Status", <RuleStatus rule={rule} />],
          ["Severity", <Tag word={rule.severity} />],
          ["Condition", <code>{rule.when}</code>],
          ["Threshold", rule.threshold === null ? null : threshold(rule)],
          ["Per", rule.per],
          ["Fires", rule.for ? `after ${duration(rule.for)}` : "at once"],
          ["Resolves", `${at}after ${duration(resolves_after)}`],
          ["Tells", rule.notify.join(", ") || null],
        ]}
      />
      {rule.advice && <p class="advice">{sentence(rule.advice)}</p>}
      <Notes notes={rule.notes.map(sentence)} />
    </Card>
  );
}

function LastChange({ name }: { name?: string }): JSX.Element | null {
  const change = useCell(lastChange);
  if (!change || change.rule !== name) return null;
  return (
    <p class={change.notes.length ? "outcome warn" : "outcome"} role="status">
      {["The rule is " + change.done, ...change.notes].map(withoutFlags).join(" ")}
    </p>
  );
}

export function RulePage({ name, range }: { name: string; range: Range }): JSX.Element {
  const loaded = useApi<FullRule>(apiPath("alerts", "rules", name));
  const rule = loaded.data;
  const may = useRights(rule);
  const [action, setAction] = useState<Action>();
  useEffect(() => () => lastChange.set(null), []);
  const views = {
    "": "Now",
    history: "History",
    deliveries: "Deliveries",
    ...(may.use && { replay: "Replay" }),
  };
  const view = useView(views);

  return (
    <Page
      title={`Rule ${rule?.full_name ?? name}`}
      subtitle={<a href={href(["alerts"])}>Alerts</a>}
      tools={
        rule && (
          <>
            {may.edit && <button onClick={() => setAction({ kind: "edit", rule })}>Edit</button>}
            {may.use && <button onClick={() => setAction({ kind: "test", rule })}>Test</button>}
            {may.edit && (
              <button onClick={() => setAction({ kind: "remove", rule })}>Remove</button>
            )}
          </>
        )
      }
    >
      <LastChange name={rule?.full_name} />
      <Await loaded={loaded}>
        {(rule) => (
          <>
            <Terms rule={rule} />
            <Tabs views={views} range={range} />
            {view === "" && <Standing rule={rule} act={setAction} />}
            {view === "history" && <History rule={rule} range={range} />}
            {view === "deliveries" && <Deliveries rule={rule} />}
            {view === "replay" && <Replay rule={rule} range={range} />}
          </>
        )}
      </Await>
      {/* Outside of what is loaded, so that it outlasts a refresh that fails. */}
      {action && <ActionDialog action={action} onClose={() => setAction(undefined)} />}
    </Page>
  );
}
