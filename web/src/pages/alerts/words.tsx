import type { JSX } from "preact";
import { measure, sentence } from "../../lib/format";
import { href } from "../../lib/route";
import type { Listener, Rule } from "./types";

export const SEVERITIES = { info: "info", warning: "warning", critical: "critical" };

export const STATUS_MEANINGS: Record<Rule["status"], string> = {
  unattached: "it does nothing until it is attached to a target",
  ok: "its condition is not seen to hold anywhere",
  pending: "its condition holds, but not for long enough yet",
  firing: "its condition has held for long enough",
  silenced: "it is judged, but its messages are held back",
  hidden: "it is about nodes or the cluster, and you may see only the alerts of jobs",
};

const TONES = {
  bad: ["critical", "firing", "failed", "undelivered", "refused", "cancelled"],
  warn: ["warning", "pending", "waiting", "cancelling", "warned", "warned_again"],
  good: ["ok", "sent", "delivered"],
};

export function spaced(word: string): string {
  return word.replace(/_/g, " ");
}

/** A severity, a status or an outcome. */
export function Tag({ word, meaning }: { word: string; meaning?: string }): JSX.Element {
  const [tone = ""] = Object.entries(TONES).find(([, words]) => words.includes(word)) ?? [];
  return (
    <span class={`tag ${tone}`} title={meaning}>
      {spaced(word)}
    </span>
  );
}

export function RuleLink({ name, owner }: { name: string; owner: string | null }): JSX.Element {
  const fullName = owner ? `${owner}/${name}` : name;
  return <a href={href(["alerts", fullName])}>{fullName}</a>;
}

export function threshold(rule: Rule): string {
  return `${/[<>=!]+/.exec(rule.when)?.[0] ?? ""} ${measure(rule.threshold, rule.unit ?? "")}`;
}

export function listener({ channel, user }: Listener): string {
  if (!user) return channel;
  return channel === "mail:owner" ? `${user} by mail` : `${channel} for ${user}`;
}

/** The hub's words are also the command's, and name its flags. */
export function withoutFlags(text: string): string {
  return sentence(text.replace(/,? with --(notify|for)\b/, ""));
}
