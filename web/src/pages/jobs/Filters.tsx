import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { setParams, useRoute } from "../../lib/route";
import { STATES } from "../../lib/states";
import { Select } from "../../parts/Choice";
import { word } from "./words";

/** As the API names them. */
export const FILTERS = ["search", "state", "verdict", "user", "account", "partition", "node"];

const SLURM_STATES =
  "running pending suspended completed failed cancelled timeout out_of_memory node_fail preempted requeued";
const VERDICTS = STATES.filter((state) => state !== "held" && state !== "free");
const TYPING_REST_MS = 300;

function TextFilter({ name, label }: { name: string; label: string }): JSX.Element {
  const value = useRoute().params.get(name) ?? "";
  const [draft, setDraft] = useState<string>();
  const timer = useRef<ReturnType<typeof setTimeout>>();
  useEffect(() => () => clearTimeout(timer.current), []);

  function type(text: string): void {
    setDraft(text);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      setParams({ [name]: text, cursor: null }, true);
      setDraft(undefined);
    }, TYPING_REST_MS);
  }

  return (
    <input
      type="search"
      name={name}
      aria-label={label}
      placeholder={label}
      autocomplete="off"
      value={draft ?? value}
      onInput={(event) => type(event.currentTarget.value)}
    />
  );
}

function Choice(props: { name: string; label: string; values: string[] }): JSX.Element {
  const value = useRoute().params.get(props.name) ?? "";
  // A link may have brought a value that is not among the usual ones.
  const options = Object.fromEntries(
    ["", ...props.values, value].map((one) => [one, word(one).replace(/,/g, ", ") || "any"]),
  );
  return (
    <Select
      label={props.label}
      options={options}
      value={value}
      onChange={(chosen) => setParams({ [props.name]: chosen, cursor: null })}
    />
  );
}

export function Filters(): JSX.Element {
  return (
    <div class="tools job-filters" role="search">
      <TextFilter name="search" label="Search" />
      <Choice name="state" label="State" values={["running,pending", ...SLURM_STATES.split(" ")]} />
      <Choice name="verdict" label="Verdict" values={["idle,hung,starved", ...VERDICTS]} />
      <TextFilter name="user" label="User" />
      <TextFilter name="account" label="Account" />
      <TextFilter name="partition" label="Partition" />
      <TextFilter name="node" label="Node" />
    </div>
  );
}
