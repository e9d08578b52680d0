import type { JSX } from "preact";
import { count, hours, percent, UNKNOWN } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { rangeLink, type Range } from "../../lib/range";
import { href } from "../../lib/route";
import { WASTEFUL, type State } from "../../lib/states";
import { Tile } from "../../parts/Page";
import { Meter } from "../../parts/States";
import { hrefNow } from "./links";
import type { StatesAnswer } from "./types";

/** Time that is unknown or suspended is neither work nor loss. */
const JUDGED: State[] = ["working", ...WASTEFUL];
const NOTABLE_PART = 0.02;
const FAILURES = ["FAILED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"];

interface WorkProps {
  range: Range;
  total?: StatesAnswer["total"];
}

function Work({ range, total }: WorkProps): JSX.Element {
  const held = JUDGED.reduce((sum, state) => sum + (total?.states[state] ?? 0), 0);
  const part = total && held ? 1 - total.lost_seconds / held : undefined;
  const unknown = total?.states.unknown ?? 0;
  return (
    <Tile
      label={`Did work, ${range.preset ? `last ${range.preset}` : "in range"}`}
      value={percent(part)}
      link={href(["ledger"], rangeLink(range))}
    >
      {part !== undefined && <Meter part={part} />}
      {part === undefined
        ? total && "no held GPU-time was judged"
        : `of ${hours(held)} GPU-hours held; ${hours(total?.lost_seconds)}\u00a0lost`}
      {part !== undefined &&
        unknown > held * NOTABLE_PART &&
        `. ${hours(unknown)} more are unknown`}
    </Tile>
  );
}

function Allocated({ kind, when }: { kind: "cpu" | "gpu"; when: string }): JSX.Element {
  const status = useStatus();
  const label = `${kind.toUpperCase()}s allocated${when}`;
  const all = status.allocation[`${kind}_count`];
  const taken = status.allocation[`${kind}s_allocated`];
  if (!all || taken === undefined)
    return (
      <Tile label={label} value={UNKNOWN}>
        {status.private.nodes ? "Slurm keeps this private" : "Slurm has listed none"}
      </Tile>
    );
  return (
    <Tile label={label} value={count(taken)} link={href(["capacity"])}>
      <Meter part={taken / all} />
      {percent(taken < all ? Math.min(taken / all, 0.99) : taken / all)} of {count(all)}
    </Tile>
  );
}

export function Tiles(props: WorkProps): JSX.Element {
  const { jobs, jobs_ended: ended, scheduler, private: hidden } = useStatus();
  const known = (number = 0): string => (scheduler.time ? count(number) : UNKNOWN);
  const label = (state: string): string =>
    hidden.jobs ? `Your ${state.toLowerCase()} jobs` : `${state} jobs`;
  // Beside a range in the past, these could be taken to be of that time.
  const when = props.range.preset ? "" : " now";
  const failed = FAILURES.reduce((sum, state) => sum + (ended[state] ?? 0), 0);
  return (
    <div class="tiles overview-tiles">
      <Work {...props} />
      <Allocated when={when} kind="gpu" />
      <Allocated when={when} kind="cpu" />
      <Tile
        label={label("Running") + when}
        value={known(jobs.RUNNING)}
        link={hrefNow(["jobs"], { state: "running" })}
      >
        {jobs.SUSPENDED && `and ${count(jobs.SUSPENDED)} suspended`}
      </Tile>
      <Tile
        label={label("Pending") + when}
        value={known(jobs.PENDING)}
        link={hrefNow(["jobs"], { state: "pending" })}
      >
        {jobs.PENDING && "see why they wait"}
      </Tile>
      <Tile
        label={label("Completed")}
        value={known(ended.COMPLETED)}
        link={href(["jobs"], { state: "completed", ...rangeLink({ preset: "1d" }) })}
      >
        in the last 24 hours{failed > 0 && `; ${count(failed)} others failed or timed out`}
      </Tile>
    </div>
  );
}
