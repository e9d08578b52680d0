import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { PRESETS, rangeSpan, setRange, type Preset, type Range } from "../lib/range";
import { fullTime, parseTime, shortSpan, zone } from "../lib/time";
import { Dialog, formText } from "./Dialog";

interface RangePickerProps {
  /** undefined if the page shows its own span, which the button named by `whole` goes back to. */
  range: Range | undefined;
  whole?: string;
}

function choose(form: FormData): undefined {
  const from = parseTime(formText(form, "from"));
  const to = parseTime(formText(form, "to"));
  if (!(from > 0 && to > from)) throw new Error("the range must end after it starts");
  setRange({ from, to });
}

export function RangePicker({ range, whole }: RangePickerProps): JSX.Element {
  const [draft, setDraft] = useState<[number, number]>();
  const [from, to] = rangeSpan(range ?? { preset: "1h" });
  const isCustom = range !== undefined && !range.preset;

  return (
    <>
      <div class="segments" role="group" aria-label="Time range">
        {whole && (
          <button aria-pressed={!range} onClick={() => setRange(undefined)}>
            {whole}
          </button>
        )}
        {(Object.keys(PRESETS) as Preset[]).map((preset) => (
          <button
            key={preset}
            aria-pressed={range?.preset === preset}
            onClick={() => setRange({ preset })}
          >
            {preset}
          </button>
        ))}
        <button aria-pressed={isCustom} onClick={() => setDraft([from, to])}>
          {isCustom ? shortSpan(from, to) : "Custom"}
        </button>
      </div>
      {draft && (
        <Dialog
          title="Time range"
          action="Apply"
          onSubmit={choose}
          onClose={() => setDraft(undefined)}
        >
          {(["From", "To"] as const).map((label, at) => (
            <label key={label} class="field wide">
              <span>{label}</span>
              <input
                name={label.toLowerCase()}
                type="datetime-local"
                step="1"
                required
                defaultValue={fullTime(draft[at]).replace(" ", "T")}
              />
            </label>
          ))}
          <p class="muted small">
            Times are in {zone()}. Dragging across a chart also chooses a range.
          </p>
        </Dialog>
      )}
    </>
  );
}
