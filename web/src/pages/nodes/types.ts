// Nodes, as the API has them.
import type { State } from "../../lib/states";
import type { Finding, List, NodeEvent } from "../../lib/types";

export type Readings = Partial<Record<string, number>>;

export interface Trouble {
  level: "fault" | "warning" | "waste";
  text: string;
}

/** A whole card, or a MIG slice. */
export interface Device {
  name: string;
  uuid: string | null;
  model: string | null;
  bus: string | null;
  metrics: Readings;
  health: { status: string | null; text: string | null; advice: string | null };
}

export interface Gpu extends Device {
  slice: number | null;
  shared: boolean;
  /** null if the viewer may not see its job. */
  state: State | null;
  jobs: { id: string; run: string; user: string }[];
  hidden_jobs: number;
  processes: { pid: number; uid: number | null; raw_id: number | null; owner: string | null }[];
}

export interface Source {
  name: string;
  status: string;
  message: string | null;
  at_fault: boolean;
}

export interface BriefNode {
  name: string;
  state: string | null;
  reason: string | null;
  partitions: string[];
  gpu_type: string | null;
  cpu_count: number | null;
  cpus_allocated: number | null;
  memory: number | null;
  memory_allocated: number | null;
}

export interface ListedNode extends BriefNode {
  in_slurm: boolean | null;
  agent: {
    status: "reporting" | "silent" | "none";
    time: number | null;
    clock_shift: number | null;
    shared_name: boolean;
    sources: Source[];
  };
  metrics: Readings;
  gpus: Gpu[];
  split_cards: Device[];
  util_mean: number | null;
  troubles: Trouble[];
}

export interface WholeNode extends ListedNode {
  events: NodeEvent[];
  findings: Finding[];
}

export interface NodeList<T> extends List<T> {
  total: number;
  counts: Record<string, number | undefined>;
}
