// The dialogs for all that can be done to a rule.
import type { JSX } from "preact";
import { apiPath, request } from "../../lib/api";
import { plural } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useApi } from "../../lib/load";
import { go, href, setParams } from "../../lib/route";
import type { List } from "../../lib/types";
import { change } from "./changes";
import { Form, linesOf, textOf, type Field } from "./Form";
import { channelsField, RuleForm } from "./RuleForm";
import type { Placed, Rule } from "./types";

/** It has the rule as it was when the dialog opened. */
export type Action = { rule: Rule } & (
  | { kind: "edit" | "remove" | "test" | "attach" | "silence" }
  | { kind: "detach" | "lift"; placed: Placed }
);

interface ActionProps {
  rule: Rule;
  onClose: () => void;
}

/** With the targets that the caller may choose for that rule. The first suggestion is the widest. */
export function useTargetField(rule: Rule): Field {
  const { role, user } = useStatus().caller;
  const hasPlaces = role === "admin" && rule.per !== "cluster";
  const partitions = useApi<List<{ name: string }>>(hasPlaces ? "partitions" : null);
  const field = { name: "target", label: "Target" };
  if (role !== "admin")
    return {
      ...field,
      suggestions: [`user:${user ?? ""}`],
      hint: `user:${user ?? ""} for all of your jobs, or job:ID for one.`,
    };
  if (!hasPlaces)
    return { ...field, suggestions: ["cluster"], hint: "This rule has only cluster." };
  const forJobs = rule.per === "node" ? "" : "account:NAME, user:NAME, job:ID, ";
  return {
    ...field,
    suggestions: [
      "cluster",
      ...(partitions.data?.items ?? []).map(({ name }) => `partition:${name}`),
    ],
    hint: `cluster, partition:NAME, ${forJobs}or nodes as in node:gpu[01-04].`,
  };
}

function Attach({ rule, onClose }: ActionProps): JSX.Element {
  const isAdmin = useStatus().caller.role === "admin";
  const target = useTargetField(rule);
  return (
    <Form
      title={`Attach ${rule.full_name}`}
      action="Attach"
      fields={[
        { ...target, isRequired: true },
        channelsField(isAdmin, isAdmin || rule.owner ? "the rule's" : "you by mail"),
      ]}
      initial={{ target: isAdmin ? "" : (target.suggestions?.[0] ?? "") }}
      send={({ target, notify }) =>
        change("attachments", rule.full_name, `attached to ${textOf(target) ?? ""}`, {
          method: "POST",
          // An attachment that is there already keeps its channels, unless it is given new ones.
          body: { target: textOf(target), notify: textOf(notify) ? linesOf(notify) : undefined },
        })
      }
      onClose={onClose}
    />
  );
}

function Silence({ rule, onClose }: ActionProps): JSX.Element {
  const isAdmin = useStatus().caller.role === "admin";
  const target = useTargetField(rule);
  return (
    <Form
      title={`Silence ${rule.full_name}`}
      action="Silence"
      fields={[
        { name: "for", label: "For", isRequired: true, hint: "Such as 30m, 2h or 7d." },
        { ...target, placeholder: "everywhere" },
        { name: "comment", label: "Comment", hint: isAdmin ? "Users can read it too." : undefined },
      ]}
      initial={{ for: "2h" }}
      send={(values) =>
        change("silences", rule.full_name, "silenced", {
          method: "POST",
          body: {
            for: textOf(values.for),
            target: textOf(values.target),
            comment: textOf(values.comment),
          },
        })
      }
      onClose={onClose}
    >
      <p class="muted">
        It holds back {isAdmin ? "the messages" : "only your own mail"}. What still fires when it
        ends is told then.
      </p>
    </Form>
  );
}

/** What needs no more than a yes. */
function questionOf(action: Action): [verb: string, question: string, send: () => Promise<void>] {
  const { full_name: name, firing } = action.rule;
  if ("placed" in action) {
    const { target, user } = action.placed;
    const call = { method: "DELETE", params: { target, user } } as const;
    return action.kind === "detach"
      ? [
          "Detach",
          `It will no longer be judged at ${target}${user ? ` for ${user}` : ""}, and its alerts there resolve.`,
          () => change("attachments", name, `detached from ${target}`, call),
        ]
      : [
          "Unsilence",
          `The silence at ${target} ends now, and what still fires there is told.`,
          () => change("silences", name, `no longer silenced at ${target}`, call),
        ];
  }
  if (action.kind === "test")
    return [
      "Test",
      "A test message goes to each channel that your attachments use, or that a new one would.",
      async () => {
        await change("tests", name, "tested: see below what came of it", { method: "POST" });
        setParams({ view: "deliveries", status: null, cursor: null });
      },
    ];
  return [
    "Remove",
    `This cannot be undone. It has ${plural(action.rule.attachments.length, "attachment")}${firing ? ", and what fires now resolves" : ""}. Its history stays.`,
    async () => {
      await request(apiPath("alerts", "rules", name), { method: "DELETE" });
      go(href(["alerts"]));
    },
  ];
}

export function ActionDialog(props: { action: Action; onClose: () => void }): JSX.Element {
  const { action, onClose } = props;
  const { kind, rule } = action;
  if (kind === "edit") return <RuleForm rule={rule} onClose={onClose} />;
  if (kind === "attach") return <Attach rule={rule} onClose={onClose} />;
  if (kind === "silence") return <Silence rule={rule} onClose={onClose} />;
  const [verb, question, send] = questionOf(action);
  return (
    <Form title={`${verb} ${rule.full_name}`} action={verb} send={send} onClose={onClose}>
      <p>{question}</p>
    </Form>
  );
}
