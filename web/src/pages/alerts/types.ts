// docs/openapi.yaml describes these.
import type { List } from "../../lib/types";
import type { State } from "../../lib/states";

export type Severity = "info" | "warning" | "critical";

export interface Subject {
  node: string | null;
  gpu: string | null;
  job: string | null;
  run: string | null;
  name: string | null;
  user: string | null;
  value: number | string | null;
  since: number;
}

export interface LiveSubject extends Subject {
  status: "pending" | "firing";
  silenced: boolean;
  seen: number | null;
}

/** An attachment or a silence. user is null for an admin's. */
export interface Placed {
  target: string;
  user: string | null;
}

export interface Attachment extends Placed {
  notify: string[];
  created: number;
  ended: number | null;
}

export interface Silence extends Placed {
  until: number;
  comment: string | null;
  author: string | null;
}

export interface Rule {
  name: string;
  owner: string | null;
  full_name: string;
  severity: Severity;
  when: string;
  threshold: number | null;
  unit: string | null;
  per: "gpu" | "node" | "job" | "cluster";
  for: number;
  clear: number | null;
  clear_for: number | null;
  resolves_at: number | null;
  resolves_after: number;
  notify: string[];
  advice: string | null;
  status: "unattached" | "ok" | "pending" | "firing" | "silenced" | "hidden";
  targets: string[];
  attachments: Attachment[];
  silences: Silence[];
  pending: number;
  firing: number;
}

export interface FullRule extends Rule {
  subjects: LiveSubject[];
  notes: string[];
}

export interface Listener {
  channel: string;
  user: string | null;
}

export interface Alert {
  id: number;
  rule: string;
  owner: string | null;
  status: "firing" | "resolved";
  severity: Severity;
  place: string;
  since: number;
  fired: number;
  resolved: number | null;
  reason: string | null;
  evidence?: string | null;
  advice?: string | null;
  subjects: Subject[];
  subject_count: number;
  gpu_seconds: number | null;
  told: Listener[];
}

export interface ReplayAnswer {
  targets: Placed[];
  since: number;
  until: number;
  complete: boolean;
  alert_count: number;
  alerts: Alert[];
  message_count: number;
  told: (Listener & { messages: number })[];
  gpu_seconds: number;
  gpu_seconds_firing: number;
  notes: string[];
}

export interface Delivery extends Listener {
  id: number;
  status: "waiting" | "sent" | "failed";
  recipients: string | null;
  rule: string;
  kind: string;
  summary: string;
  error: string | null;
  attempts: number;
  created: number;
  due: number | null;
}

export interface IdleJob {
  job: string;
  run: string;
  name: string | null;
  user: string | null;
  state: State;
  since: number;
  reason: string | null;
  evidence: string | null;
}

export interface WatchedJob extends IdleJob {
  stage: string;
  next_action: string | null;
  next_time: number | null;
  cancel_time: number | null;
}

export interface Reclaim extends IdleJob {
  id: number;
  time: number;
  action: string;
  outcome: string;
}

export interface ReclaimAnswer extends List<Reclaim> {
  /** Only on the first page. */
  jobs?: WatchedJob[];
  reclaim: {
    mode: "off" | "dry_run" | "warn" | "cancel";
    warn_after: number;
    warn_again_after: number;
    cancel_after: number;
    max_per_hour: number;
    polls_slurm: boolean;
    operator: boolean | null;
    operator_problem: string | null;
  };
}
