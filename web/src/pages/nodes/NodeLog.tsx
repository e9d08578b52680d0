import type { ComponentChildren, JSX } from "preact";
import { count, sentence } from "../../lib/format";
import { useApi } from "../../lib/load";
import { rangeParams, type Range } from "../../lib/range";
import { setParams, useRoute } from "../../lib/route";
import { fullTime } from "../../lib/time";
import type { List, NodeEvent } from "../../lib/types";
import { Segments } from "../../parts/Choice";
import { Await, Card, Empty } from "../../parts/Page";
import { Pager } from "../../parts/Table";
import { eventName } from "../monitoring/happenings";

const PAGE_LINES = 100;
const KINDS = { all: "All", xid: "Xids", "driver,gpu_missing": "Driver", slurmd: "slurmd" };

interface EventsProps {
  events: NodeEvent[];
  tools?: (event: NodeEvent) => ComponentChildren;
}

export function Events({ events, tools }: EventsProps): JSX.Element {
  return (
    <ul class="findings">
      {events.map((event, at) => (
        <li key={at}>
          <div class="tools">
            <span class="muted">{fullTime(event.time)}</span>
            <b>{eventName(event)}</b>
            {event.gpu && <span>{event.gpu}</span>}
            {event.cause && <span class="tag">{event.cause}</span>}
            {event.count > 1 && (
              <span class="muted">
                {count(event.count)} times, until {fullTime(event.last_time)}
              </span>
            )}
            {tools?.(event)}
          </div>
          {event.meaning && <p>{sentence(event.meaning)}</p>}
          {event.advice && <p class="advice">{sentence(event.advice)}</p>}
          {event.text && !tools && <code class="log-line">{event.text}</code>}
        </li>
      ))}
    </ul>
  );
}

export function NodeLog({ name, range }: { name: string; range: Range }): JSX.Element {
  const { params } = useRoute();
  const kind = params.get("kind");
  const loaded = useApi<List<NodeEvent>>("events", {
    node: name,
    kind,
    ...rangeParams(range),
    cursor: params.get("cursor"),
    limit: PAGE_LINES,
  });
  const kinds = (
    <Segments<string>
      label="Kind of line"
      options={KINDS}
      value={kind ?? "all"}
      onChange={(chosen) => setParams({ kind: chosen !== "all" && chosen, cursor: null })}
    />
  );
  return (
    <Card title="Log" tools={kinds}>
      <Await loaded={loaded}>
        {({ items, next }) => (
          <>
            {items.length ? (
              <Events events={items} />
            ) : (
              <Empty
                title="Nothing was reported in this time range"
                why="the log has the driver's Xids and warnings and slurmd's errors, as far as the node's agent can read them"
              />
            )}
            <Pager next={next} shown={items.length} />
          </>
        )}
      </Await>
    </Card>
  );
}
