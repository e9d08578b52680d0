import type { JSX } from "preact";
import { count, plural } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { STATE_MEANINGS, type State } from "../../lib/states";
import { Swatch } from "../../parts/States";

/** The worst first. */
const OTHER_STATES: State[] = [
  "hung",
  "idle",
  "starved",
  "light",
  "startup",
  "suspended",
  "down",
  "unknown",
  "free",
];

/** Whether the cluster is working, in one line. */
export function Headline(): JSX.Element | null {
  const { gpus } = useStatus();
  const total = Object.values(gpus).reduce((sum, number) => sum + number, 0);
  const working = gpus.working ?? 0;
  if (!total) return null;
  // With some unknown, more may be working than can be said.
  const verb = `${working === 1 ? "is" : "are"} ${gpus.unknown ? "known to be " : ""}working`;
  return (
    <p class="overview-headline">
      <strong>
        {gpus.unknown === total
          ? "The state of every GPU is unknown now"
          : `${count(working)} of ${plural(total, "GPU")} ${verb} now`}
      </strong>
      {OTHER_STATES.filter((state) => gpus[state]).map((state) => (
        <span key={state} class="badge" title={STATE_MEANINGS[state]}>
          <Swatch state={state} />
          {count(gpus[state])} {state}
        </span>
      ))}
    </p>
  );
}
