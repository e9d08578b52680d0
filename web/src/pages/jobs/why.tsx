// The sentences of `sweat why`. src/report/print_why.c has the terminal's.
import { count, duration, measure, plural, sentence, UNKNOWN } from "../../lib/format";
import { shortTime } from "../../lib/time";
import { JobLink } from "../../parts/Findings";
import type { Line } from "./Lines";
import type { Factor, Quota, Waiting } from "./types";
import { stateCounts, word } from "./words";

/** Figures that are this much older than the queue are said to be. */
const LAG_TOLD_S = 30;

const FACTORS: Record<Factor, string> = {
  fair_share: "fair share",
  age: "age",
  job_size: "size",
  partition_factor: "partition",
  qos: "QOS",
  association: "association",
  tres: "resources",
  site: "site",
  nice: "nice",
};

const BASES: Record<string, string> = {
  held: ", since it is held",
  hand: ", set by hand",
  submission: ", by order of submission",
};

export function quotaAmount({ name, tres }: Quota, amount: number | null | undefined): string {
  if (amount == null) return UNKNOWN;
  if (name.includes("Wall")) return duration(amount * 60);
  if (tres === "mem" && !name.includes("Mins")) return measure(amount * 2 ** 20, "bytes");
  return count(amount, Number.isInteger(amount) ? 0 : 1);
}

function quotaOwner({ qos, user, account, partition }: Quota): string {
  if (!qos)
    return `${user ? `user ${user} in ` : ""}account ${account ?? ""}${partition ? ` and partition ${partition}` : ""}`;
  const member = user ? `, for user ${user}` : account ? `, for account ${account}` : "";
  return `QOS ${qos}${partition ? `, which belongs to partition ${partition}` : ""}${member}`;
}

function limit(quota: Quota): Line {
  const { name, tres, used, requested } = quota;
  const inUse = used === null ? "" : `${quotaAmount(quota, used)} in use, and `;
  const asked = requested === null ? "unlimited time" : quotaAmount(quota, requested);
  return [
    "Limit",
    `${name} ${tres ? `${tres}=` : ""}${quotaAmount(quota, quota.limit)} of ${quotaOwner(quota)}: ${inUse}this job asks for ${asked}.`,
  ];
}

function asks({ job, least_nodes: least, scheduler }: Waiting): Line {
  const nodes = `${least && least < job.node_count ? `${least} to ` : ""}${plural(job.node_count, "node")}`;
  const gpus = job.gpu_count
    ? `, ${plural(job.gpu_count, job.gpu_type ? `${job.gpu_type} GPU` : "GPU")}`
    : "";
  const time = job.time_limit ? ` for ${duration(job.time_limit)}` : "";
  return [
    "Asks",
    `${nodes}, ${plural(job.cpu_count, "CPU")}${gpus}${time}${job.task_count > 1 ? " for each task" : ""}. Submitted ${duration((scheduler.time ?? 0) - job.submit)} ago.`,
  ];
}

function needs(why: Waiting): Line[] {
  const more = why.dependency_count - why.dependencies.length;
  const lines = why.dependencies.map(({ condition, id, status, states }, at): Line => [
    "Needs",
    <>
      {at > 0 && why.any_dependency && "or "}
      {condition} {id && <JobLink id={id} />}
      {id && `: ${stateCounts(states ?? {}).replace(/^1 ([^,]*)$/, "$1") || "not in sight"}`}
      {status === "failed" && " (this can no longer be met)"}
    </>,
  ]);
  return [...lines, ["Needs", more > 0 && `and ${count(more)} more`]];
}

/** What stops it, and what to do. */
export function causeLines(why: Waiting): Line[] {
  const { detail, advice } = why.reason;
  return [
    ["Detail", detail],
    ...needs(why),
    ...why.quotas.map(limit),
    ["Try", advice && sentence(advice)],
  ];
}

function place(why: Waiting): Line {
  const { rank } = why;
  if (!rank) return ["Rank", why.no_rank];
  const listed = rank.ahead.reduce((sum, job) => sum + job.task_count, 0);
  return [
    "Rank",
    <>
      {count(rank.position)} of {count(rank.of)} waiting for its nodes
      {why.job.partition?.includes(",") && ` in ${rank.partition}`}
      {rank.ahead.flatMap(({ id, run }, at) => [
        at ? ", " : ", after ",
        <JobLink key={id} id={id} run={run} />,
      ])}
      {listed > 0 && listed < rank.position - 1 && " and others"}.
    </>,
  ];
}

function score({ priority: { factors, value, basis }, job, factors_read: read }: Waiting): Line[] {
  const cause = read.error
    ? `; its factors could not be read: ${read.error}`
    : "; no factors yet (Slurm has them once a job is eligible)";
  if (!factors.length)
    return [["Score", value !== null && `Priority ${value}${BASES[basis ?? ""] ?? cause}.`]];
  return factors.map((one) => {
    const parts = (Object.keys(FACTORS) as Factor[])
      .filter((key) => one[key])
      .map((key) => `${FACTORS[key]} ${(one[key] ?? 0) * (key === "nice" ? -1 : 1)}`);
    const where = job.partition?.includes(",") ? ` in ${one.partition}` : "";
    return [
      "Score",
      `Priority ${one.priority}${where}${parts.length ? ": " : ""}${parts.join(", ")}.`,
    ];
  });
}

function shorter({ shorter: offers, reason }: Waiting): Line[] {
  if (offers?.length === 0 && !/Wall|Minutes|RunMins|TimeLimit/.test(reason.code ?? ""))
    return [["Time", "A shorter time limit would open no more nodes."]];
  return (offers ?? []).map(({ time_limit: most, until, reservation, partition, total, idle }) => {
    const gain = until
      ? `fit before reservation ${reservation ?? ""} takes ${total} of its nodes at ${shortTime(until)}`
      : `open ${plural(total, "more node")} in partition ${partition ?? ""}`;
    return ["Time", `A limit of ${duration(most)} or less would ${gain} (${idle} idle).`];
  });
}

function lag(why: Waiting, what: string, isShown: boolean, age: number | null): Line {
  const isOld = isShown && (age ?? 0) >= (why.scheduler.age ?? 0) + LAG_TOLD_S;
  return ["Note", isOld && `The ${what} were read ${duration(age)} ago.`];
}

/** Where it stands in the queue. */
export function outlookLines(why: Waiting): Line[] {
  const { estimated_start: start, other_parts: parts } = why;
  const others = parts.map(
    ({ id, state, reason }) => `${id} ${word(state)}${reason ? ` (${reason})` : ""}`,
  );
  return [
    asks(why),
    place(why),
    ...score(why),
    [
      "Start",
      start
        ? `Slurm expects ${shortTime(start)}, in ${duration(start - (why.scheduler.time ?? 0))}; that can move either way.`
        : "Slurm has no estimate.",
    ],
    ...shorter(why),
    ["Also", others.join(", ") + (why.other_part_count > parts.length ? " and more" : "")],
    ["Nodes", why.nodes?.total === 0 && "None could run it as it is."],
    ...why.notes.map((note): Line => ["Note", note]),
    lag(why, "priority's factors", why.priority.factors.length > 0, why.factors_read.age),
    lag(why, "limits", why.quotas.length > 0, why.quotas_read.age),
  ];
}
