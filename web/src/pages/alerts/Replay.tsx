// What `sweat alert replay` shows.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { apiPath, ERRAND_TIMEOUT_MS } from "../../lib/api";
import { count, duration, hours, plural, sentence } from "../../lib/format";
import { refresh, useApi } from "../../lib/load";
import { rangeParams, type Range } from "../../lib/range";
import { setParams, useRoute } from "../../lib/route";
import { shortTime, spanLabel } from "../../lib/time";
import { LongTable } from "../../parts/LongTable";
import { Await, Card, Empty, Notes, Tile } from "../../parts/Page";
import type { Column } from "../../parts/Table";
import { useTargetField } from "./Actions";
import { Input, textOf } from "./Form";
import { Places } from "./Places";
import type { Alert, ReplayAnswer, Rule } from "./types";
import { listener } from "./words";

const LISTENERS_SHOWN = 4;

function columnsOf({ since, until }: ReplayAnswer): Column<Alert>[] {
  const part = (seconds: number): string => `${(seconds / (until - since)) * 100}%`;
  return [
    { heading: "Fired", sort: "fired", cell: ({ fired }) => shortTime(fired) },
    {
      heading: "Where",
      cell: (alert) => (
        <span class="tools">
          <Places alert={alert} />
        </span>
      ),
    },
    {
      heading: "When",
      isSpare: true,
      cell: ({ fired, resolved }) => (
        <span class="bar lasting" aria-hidden="true">
          <i style={{ left: part(fired - since), width: part((resolved ?? until) - fired) }} />
        </span>
      ),
    },
    {
      heading: "Lasted",
      isNumber: true,
      cell: ({ fired, resolved }) => (resolved ? duration(resolved - fired) : "to the end"),
    },
    {
      heading: "GPU-hours",
      isNumber: true,
      sort: "stake",
      falls: true,
      cell: ({ gpu_seconds }) => hours(gpu_seconds),
    },
    {
      heading: "Would tell",
      isSpare: true,
      cell: ({ told }) => <span class="clip">{told.map(listener).join(", ") || "nobody"}</span>,
    },
  ];
}

function whoIsTold({ told }: ReplayAnswer): string {
  const first = told
    .slice(0, LISTENERS_SHOWN)
    .map((each) => `${count(each.messages)} to ${listener(each)}`);
  const others = told.length - first.length;
  return first.join(", ") + (others ? `, and the rest to ${plural(others, "other")}` : "");
}

function Outcome({ replay }: { replay: ReplayAnswer }): JSX.Element {
  const { since, until, alerts, notes } = replay;
  const { params } = useRoute();
  const rows =
    params.get("sort") === "fired"
      ? [...alerts]
      : [...alerts].sort((a, b) => (b.gpu_seconds ?? 0) - (a.gpu_seconds ?? 0));
  const targets = replay.targets.map(({ target, user }) =>
    user ? `${target} (jobs of ${user})` : target,
  );
  if (until <= since) return <Empty why={notes.map(sentence).join(" ")} />;
  return (
    <>
      {!replay.complete && (
        <p class="problem">It ran out of time, and covers only the start of the range.</p>
      )}
      <div class="tiles">
        <Tile label="Would have fired" value={plural(replay.alert_count, "alert")}>
          on {targets.join(", ")}, from {spanLabel(since, until)}
        </Tile>
        <Tile label="Would have sent" value={plural(replay.message_count, "message")}>
          {whoIsTold(replay) || (alerts.length > 0 && "there is no channel that would be told")}
        </Tile>
        <Tile label="At stake" value={hours(replay.gpu_seconds)}>
          GPU-hours in which the condition held, {hours(replay.gpu_seconds_firing)} of them after it
          had fired
        </Tile>
      </div>
      <Notes notes={notes.map(sentence)} />
      {rows.length > 0 && (
        <LongTable
          label="Replayed alerts"
          columns={columnsOf(replay)}
          rows={params.has("reverse") ? rows.reverse() : rows}
          rowKey={({ id }) => `${id}`}
          sort="stake"
          first={25}
        />
      )}
    </>
  );
}

export function Replay({ rule, range }: { rule: Rule; range: Range }): JSX.Element {
  const target = useRoute().params.get("target") ?? "";
  const [draft, setDraft] = useState(target);
  useEffect(() => setDraft(target), [target]);
  const field = {
    ...useTargetField(rule),
    placeholder: "where it is attached, or else everywhere",
  };
  // It may keep the hub busy for minutes, so it is repeated only on demand.
  const loaded = useApi<ReplayAnswer>(
    apiPath("alerts", "replays", rule.full_name),
    { target, ...rangeParams(range) },
    { everyS: Infinity, timeoutMs: ERRAND_TIMEOUT_MS },
  );

  function submit(event: Event): void {
    event.preventDefault();
    if ((textOf(draft) ?? "") === target) refresh();
    else setParams({ target: textOf(draft) });
  }

  return (
    <Card title="Replay">
      <p class="muted">
        What the rule would have done. Nothing is sent, and silences are left out.
      </p>
      <form class="replay-form" onSubmit={submit}>
        <Input field={field} value={draft} onInput={setDraft} error={loaded.error} />
        <button>Run</button>
      </form>
      {loaded.error?.detail.field !== "target" && (
        <Await loaded={loaded}>{(replay) => <Outcome replay={replay} />}</Await>
      )}
    </Card>
  );
}
