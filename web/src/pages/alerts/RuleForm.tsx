import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { request } from "../../lib/api";
import { duration } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useApi } from "../../lib/load";
import { go, href } from "../../lib/route";
import type { List, Metric } from "../../lib/types";
import { change, lastChange } from "./changes";
import { Form, linesOf, textOf, type Field, type Values } from "./Form";
import type { FullRule, Rule } from "./types";
import { SEVERITIES } from "./words";

const EXAMPLES = ["state == idle,hung", "finding == straggler", "xid == hardware"];
const ADMINS_EXAMPLES = ["agent == silent", "store.fullness > 90"];

export function channelsField(isAdmin: boolean, withNone: string): Field {
  const kinds = isAdmin
    ? "mail:ADDRESS, mail:owner, slack:URL, webhook:URL or alertmanager:URL"
    : "mail:ADDRESS or mail:owner";
  return {
    name: "notify",
    label: "Tell",
    hasLines: true,
    hint: `One a line: ${kinds}. With none, ${withNone}.`,
  };
}

function fieldsOf(isAdmin: boolean, metrics: Metric[]): Field[] {
  const pers = { "": "as fits the condition", gpu: "GPU", job: "job" };
  return [
    {
      name: "when",
      label: "Condition",
      isRequired: true,
      placeholder: "gpu.temperature > 80",
      hint: `A metric and its threshold, or one such as ${EXAMPLES.join(" or ")}.`,
      suggestions: [
        ...EXAMPLES,
        ...(isAdmin ? ADMINS_EXAMPLES : []),
        ...metrics.map(({ name }) => `${name} > `),
      ],
    },
    { name: "for", label: "Fires after", isShort: true, placeholder: "at once, or such as 5m" },
    { name: "severity", label: "Severity", isShort: true, options: SEVERITIES },
    {
      name: "clear",
      label: "Resolves at",
      isShort: true,
      placeholder: "5% from the threshold",
    },
    { name: "clear_for", label: "Resolves after", isShort: true, placeholder: "20s to 2m" },
    {
      name: "per",
      label: "Judge each",
      options: isAdmin ? { ...pers, node: "node", cluster: "cluster" } : pers,
    },
    channelsField(isAdmin, isAdmin ? "those under [alerts] in the hub's settings" : "you by mail"),
    { name: "advice", label: "Advice", hint: "It is added to the rule's messages." },
  ];
}

function valuesOf(rule: Rule): Values {
  return {
    when: rule.when,
    for: duration(rule.for),
    severity: rule.severity,
    clear: String(rule.clear ?? ""),
    clear_for: rule.clear_for === null ? "" : duration(rule.clear_for),
    per: rule.per,
    notify: rule.notify.join("\n"),
    advice: rule.advice ?? "",
  };
}

/** Only what was changed, so that somebody else's change to the rest stays. */
function bodyOf(values: Values, old: Values): Record<string, unknown> {
  // The hub counts the place of a fault in the condition as it was typed.
  const read = (name: string, value: string): unknown =>
    name === "notify" ? linesOf(value) : name === "when" ? value.trimEnd() : textOf(value);
  return Object.fromEntries(
    Object.entries(values)
      .filter(([name, value]) => value !== old[name])
      .map(([name, value]) => [name, read(name, value)]),
  );
}

async function add(values: Values): Promise<void> {
  const body = bodyOf(values, {});
  const { full_name, notes } = await request<FullRule>("alerts/rules", { method: "POST", body });
  lastChange.set({ rule: full_name, done: "added", notes });
  go(href(["alerts", full_name]));
}

/** Without a rule, it adds one. */
export function RuleForm({ rule, onClose }: { rule?: Rule; onClose: () => void }): JSX.Element {
  const isAdmin = useStatus().caller.role === "admin";
  const metrics = useApi<List<Metric>>("metrics", {}, { everyS: Infinity });
  const fields = fieldsOf(isAdmin, metrics.data?.items ?? []);
  const [initial] = useState(rule ? valuesOf(rule) : { severity: "warning" });
  if (!rule)
    return (
      <Form
        title="New rule"
        action="Add"
        fields={[{ name: "name", label: "Name", isRequired: true }, ...fields]}
        initial={initial}
        send={add}
        onClose={onClose}
      />
    );
  return (
    <Form
      title={`Edit ${rule.full_name}`}
      action="Save"
      fields={fields}
      initial={initial}
      send={(values) =>
        change("rules", rule.full_name, "saved", { method: "PATCH", body: bodyOf(values, initial) })
      }
      onClose={onClose}
    >
      {rule.firing > 0 && (
        <p class="muted">Another condition, or another thing to judge, resolves its alerts.</p>
      )}
    </Form>
  );
}
