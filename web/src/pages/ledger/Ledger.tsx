// What `sweat ledger` shows.
import type { JSX } from "preact";
import { ERRAND_TIMEOUT_MS } from "../../lib/api";
import { count, hours, percent, UNKNOWN } from "../../lib/format";
import { useApi } from "../../lib/load";
import { rangeParams, useRange, type Range } from "../../lib/range";
import { setParams, useRoute } from "../../lib/route";
import { WASTEFUL } from "../../lib/states";
import { spanLabel } from "../../lib/time";
import { Segments } from "../../parts/Choice";
import { Await, Card, Empty, Notes, Page, Tile } from "../../parts/Page";
import { RangePicker } from "../../parts/RangePicker";
import { StateBar, StateLegend } from "../../parts/States";
import { download } from "./csv";
import { LostJobs } from "./LostJobs";
import { inViewersZone } from "./notes";
import { Rows } from "./Rows";
import { GROUPINGS, type Grouping, type LedgerAnswer } from "./types";
import "./ledger.css";

const EVERY_S = 60;

function Totals({ ledger: { total, currency } }: { ledger: LedgerAnswer }): JSX.Element {
  const isUnjudged =
    Boolean(total.states.unknown) &&
    !total.states.working &&
    !WASTEFUL.some((state) => total.states[state]);
  const part = (seconds: number): string => percent(seconds / total.gpu_seconds);
  const price = (words: string, cost: number | null): string =>
    cost === null ? "" : `, ${words} ${count(cost, 2)}${currency ? ` ${currency}` : ""}`;
  return (
    <div class="tiles">
      <Tile label="In all" value={hours(total.gpu_seconds)}>
        GPU-hours{price("at a cost of", total.cost)}
      </Tile>
      {isUnjudged ? (
        <Tile label="Lost" value={UNKNOWN}>
          no job's time has been judged
        </Tile>
      ) : (
        <>
          <Tile label="Lost" value={hours(total.lost_seconds)}>
            GPU-hours ({part(total.lost_seconds)} of all){price("or", total.lost_cost)}
          </Tile>
          <Tile label="Lost while queued" value={hours(total.lost_while_queued_seconds)}>
            of those, while other jobs were queueing
          </Tile>
        </>
      )}
      {total.metered_seconds ? (
        <Tile label="Energy" value={count(total.energy_kwh, 2)}>
          kWh{price("or", total.energy_cost)}, in the {hours(total.metered_seconds)} GPU-hours (
          {part(total.metered_seconds)}) that were held and metered
        </Tile>
      ) : (
        <Tile label="Energy" value={UNKNOWN}>
          none of the time was metered
        </Tile>
      )}
    </div>
  );
}

function Sheet({ ledger, range }: { ledger: LedgerAnswer; range: Range }): JSX.Element {
  const { by, items, total, jobs } = ledger;
  const notes = inViewersZone(ledger.notes, ledger.history_start);
  const search = useRoute().params.get("search") ?? "";
  if (!items.length)
    return <Empty why={notes.join(" ") || "the hub knows of no GPU-time in this time range"} />;
  return (
    <>
      <Totals ledger={ledger} />
      <Card title="Where the GPU-hours went">
        <StateBar amounts={total.states} />
        <StateLegend amounts={total.states} format={hours} />
        <Notes notes={notes} />
      </Card>
      <Card
        title={`GPU-hours by ${by === "gpu-type" ? GROUPINGS[by] : by}`}
        tools={
          <>
            <input
              type="search"
              aria-label="Find a row"
              placeholder="Find"
              value={search}
              onInput={(event) => setParams({ search: event.currentTarget.value }, true)}
            />
            <button title="Every row, in GPU-seconds" onClick={() => download(ledger)}>
              Download CSV
            </button>
          </>
        }
      >
        <Rows ledger={ledger} range={range} />
        {items.some(({ kind }) => kind === "others") && (
          <p class="muted small">The row (others) has the jobs that you may not see.</p>
        )}
      </Card>
      {jobs.length > 0 && (
        <Card title="The jobs that lost most">
          <LostJobs jobs={jobs} />
        </Card>
      )}
    </>
  );
}

export function Ledger(): JSX.Element {
  const range = useRange("7d");
  const by = (useRoute().params.get("by") ?? "user") as Grouping;
  const loaded = useApi<LedgerAnswer>(
    "ledger",
    { by, ...rangeParams(range) },
    { everyS: EVERY_S, timeoutMs: ERRAND_TIMEOUT_MS },
  );
  const { since = 0, until = 0 } = loaded.data ?? {};
  return (
    <Page
      title="Ledger"
      subtitle={until > since ? spanLabel(since, until) : "Every GPU-hour that the cluster had"}
      tools={
        <>
          <Segments
            label="Group by"
            options={GROUPINGS}
            value={by}
            onChange={(by) => setParams({ by, search: null })}
          />
          <RangePicker range={range} />
        </>
      }
    >
      <Await loaded={loaded}>{(ledger) => <Sheet ledger={ledger} range={range} />}</Await>
    </Page>
  );
}
