// Where a rule is attached and silenced, and what is pending or firing.
import type { JSX } from "preact";
import { count, duration, measure, UNKNOWN } from "../../lib/format";
import { now, shortTime } from "../../lib/time";
import { JobLink, NodeLink } from "../../parts/Findings";
import { LongTable } from "../../parts/LongTable";
import { Card, Empty } from "../../parts/Page";
import type { Column } from "../../parts/Table";
import type { Action } from "./Actions";
import { useRights } from "./changes";
import { placeOf } from "./Places";
import type { Attachment, FullRule, LiveSubject, Placed, Silence } from "./types";
import { STATUS_MEANINGS, Tag } from "./words";

/** Past this, what fires is no longer confirmed by readings. */
const FRESH_S = 120;

interface StandingProps {
  rule: FullRule;
  act: (action: Action) => void;
}

const TARGET: Column<Placed> = {
  heading: "Target",
  cell: ({ target }) => <span class="loose">{target}</span>,
};

const ATTACHMENT_COLUMNS: Column<Attachment>[] = [
  TARGET,
  {
    heading: "Tells",
    cell: ({ notify }) => <span class="loose">{notify.join(", ") || "nobody"}</span>,
  },
  { heading: "By", isSpare: true, cell: ({ user }) => user ?? "an admin" },
  {
    heading: "Since",
    isSpare: true,
    cell: ({ created, ended }) => shortTime(created) + (ended ? "; the job has ended" : ""),
  },
];

const SILENCE_COLUMNS: Column<Silence>[] = [
  TARGET,
  { heading: "Until", cell: ({ until }) => shortTime(until) },
  { heading: "By", isSpare: true, cell: ({ author }) => <span class="loose">{author}</span> },
  { heading: "Comment", cell: ({ comment }) => <span class="loose">{comment}</span> },
];

function reading(rule: FullRule, { value }: LiveSubject): string {
  if (typeof value !== "number") return value ?? UNKNOWN;
  if (rule.threshold !== null) return measure(value, rule.unit ?? "");
  return /^\s*agent\b/.test(rule.when) ? `silent for ${duration(value)}` : String(value);
}

function subjectColumns(rule: FullRule): Column<LiveSubject>[] {
  const place: Column<LiveSubject> = {
    heading: rule.per === "gpu" ? "GPU" : "Node",
    cell: (subject) => subject.node && <NodeLink name={placeOf(subject) ?? ""} />,
  };
  const job: Column<LiveSubject>[] = [
    { heading: "Job", cell: ({ job, run }) => (job ? <JobLink id={job} run={run} /> : UNKNOWN) },
    { heading: "Name", isSpare: true, cell: ({ name }) => <span class="clip">{name}</span> },
    { heading: "User", isSpare: true, cell: ({ user }) => user },
  ];
  return [
    {
      heading: "Status",
      cell: ({ status, silenced }) => (
        <span class="tools">
          <Tag word={status} /> {silenced && <Tag word="silenced" />}
        </span>
      ),
    },
    ...(rule.subjects.some(({ node }) => node) ? [place] : []),
    ...(rule.subjects.some(({ job }) => job) ? job : []),
    {
      heading: "Value",
      cell: (subject) => (
        <>
          {reading(rule, subject)}
          {subject.seen && now() - subject.seen > FRESH_S && (
            <span class="old-note"> no data since {shortTime(subject.seen)}</span>
          )}
        </>
      ),
    },
    { heading: "Since", cell: ({ since }) => shortTime(since) },
  ];
}

function Now({ rule }: { rule: FullRule }): JSX.Element {
  const { status, subjects, firing, pending } = rule;
  const title =
    status === "hidden" ? "Hidden" : status === "unattached" ? "Not attached" : "Nothing";
  return (
    <Card
      title="Pending or firing now"
      tools={subjects.length > 0 && `${count(firing)} firing, ${count(pending)} pending`}
    >
      {subjects.length ? (
        <LongTable
          label="Pending or firing"
          columns={subjectColumns(rule)}
          rows={subjects}
          rowKey={(subject) => JSON.stringify([subject.run, placeOf(subject), subject.since])}
          first={20}
        />
      ) : (
        <Empty title={title} why={STATUS_MEANINGS[status]} />
      )}
    </Card>
  );
}

export function Standing({ rule, act }: StandingProps): JSX.Element {
  const may = useRights(rule);

  function table<T extends Placed>(
    kind: "detach" | "lift",
    columns: Column<T>[],
    rows: T[],
  ): JSX.Element {
    const [label, verb] = kind === "detach" ? ["Attachments", "Detach"] : ["Silences", "Unsilence"];
    const undo = (placed: T): JSX.Element | false =>
      may.undo(placed) && (
        <button aria-label={`${verb} ${placed.target}`} onClick={() => act({ kind, rule, placed })}>
          {verb}
        </button>
      );
    return rows.length ? (
      <LongTable
        label={label}
        columns={[...columns, { heading: "", isNumber: true, cell: undo }]}
        rows={rows}
        rowKey={({ target, user }) => JSON.stringify([target, user])}
        first={10}
      />
    ) : (
      <p class="muted">None.</p>
    );
  }

  return (
    <>
      <div class="columns">
        <Card
          title="Attachments"
          tools={
            may.attach && (
              <button class="primary" onClick={() => act({ kind: "attach", rule })}>
                Attach
              </button>
            )
          }
        >
          {table("detach", ATTACHMENT_COLUMNS, rule.attachments)}
        </Card>
        <Card
          title="Silences"
          tools={may.use && <button onClick={() => act({ kind: "silence", rule })}>Silence</button>}
        >
          {table("lift", SILENCE_COLUMNS, rule.silences)}
        </Card>
      </div>
      <Now rule={rule} />
    </>
  );
}
