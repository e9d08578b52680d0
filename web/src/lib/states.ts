/** From the best use of a GPU to none, which is how bars and charts are stacked. */
export const STATES = [
  "working",
  "light",
  "starved",
  "startup",
  "idle",
  "hung",
  "suspended",
  "held",
  "unknown",
  "free",
  "down",
] as const;

/** "held" stands for any state of a job that the viewer may not see. */
export type State = (typeof STATES)[number];

/** Those in which GPU-time is lost. */
export const WASTEFUL: State[] = ["idle", "hung", "starved", "light", "startup"];

export const STATE_MEANINGS: Record<State, string> = {
  working: "doing work",
  light: "steadily underused",
  starved: "waiting for input",
  startup: "held, before its job's first work",
  idle: "held, and doing nothing",
  hung: "looking busy, and making no progress",
  suspended: "its job is suspended",
  held: "held by somebody else's job",
  unknown: "no data that can decide",
  free: "not allocated",
  down: "down, drained or lost",
};

/** Where there is room, a sign tells the states of trouble apart without their colours. */
export const STATE_SIGNS: Partial<Record<State, string>> = {
  light: "L",
  starved: "S",
  idle: "I",
  hung: "H",
  suspended: "Z",
  unknown: "?",
  down: "×",
};
