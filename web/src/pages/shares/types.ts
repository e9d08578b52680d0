import type { Scheduler } from "../../lib/types";

export interface Figures {
  raw_shares: number | "parent" | null;
  share: number | null;
  usage: number | null;
  level_fs: number | "inf" | null;
  fair_share: number | null;
  gpu_seconds: number | null;
  lost_seconds: number | null;
  unknown_seconds: number | null;
  /** Only an account has these. */
  cluster_share?: number | null;
  cluster_usage?: number | null;
}

export interface Member extends Figures {
  user: string;
  partition: string | null;
}

export interface SubAccount extends Figures {
  account: string;
  parent: string | null;
  ranked_in: string | null;
}

export interface Account extends SubAccount {
  level: string | null;
  meaning: string | null;
  members: Member[];
  sub_accounts: SubAccount[];
}

export interface SharesAnswer {
  user: string | null;
  affects_priority: boolean;
  accounts: Account[];
  shares: { time: number; age: number; error: string | null };
  ledger: { since: number; until: number; notes: string[] } | null;
  scheduler: Scheduler & { accounting_error?: string | null };
}

export const ROOT = "root";
