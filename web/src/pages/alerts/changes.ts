// Changing rules: who may, and what the hub said of the last change.
import { apiPath, request, type Call } from "../../lib/api";
import { Cell } from "../../lib/cell";
import { useStatus } from "../../lib/hub";
import { refresh } from "../../lib/load";
import type { Placed, Rule } from "./types";

/** The hub gives some warnings only once, such as that it does not know a target. */
export const lastChange = new Cell<{ rule: string; done: string; notes: string[] } | null>(null);

/** kind is the part of the path after alerts/, and done says for people what happened. */
export async function change(kind: string, rule: string, done: string, call: Call): Promise<void> {
  const answer = await request<{ notes?: string[] }>(apiPath("alerts", kind, rule), call);
  lastChange.set({ rule, done, notes: answer.notes ?? [] });
  refresh();
}

interface Rights {
  edit: boolean;
  attach: boolean;
  /** To silence, test and replay it. */
  use: boolean;
  undo: (placed: Placed) => boolean;
}

/** Only so that nothing is offered which the hub would refuse. */
export function useRights(rule: Rule | undefined): Rights {
  const { role, user } = useStatus().caller;
  if (!rule) return { edit: false, attach: false, use: false, undo: () => false };
  if (role === "admin") return { edit: true, attach: !rule.owner, use: true, undo: () => true };
  const isOwn = user !== null && rule.owner === user;
  const use = user !== null && (isOwn || (!rule.owner && ["gpu", "job"].includes(rule.per)));
  return { edit: isOwn, attach: use, use, undo: (placed) => user !== null && placed.user === user };
}
