import type { JSX } from "preact";

interface ChecklistProps {
  /** undefined while they load. */
  items: { name: string; detail: string }[] | undefined;
  chosen: string[];
  most: number;
  onChange: (chosen: string[]) => void;
  empty?: string;
}

export function Checklist({ items, chosen, most, onChange, empty }: ChecklistProps): JSX.Element {
  return (
    <div class="checklist">
      {items?.map(({ name, detail }) => {
        const isChosen = chosen.includes(name);
        return (
          <label key={name}>
            <input
              type="checkbox"
              checked={isChosen}
              disabled={!isChosen && chosen.length >= most}
              onChange={() =>
                onChange(isChosen ? chosen.filter((each) => each !== name) : [...chosen, name])
              }
            />
            <span>{name}</span>
            <span class="muted small">{detail}</span>
          </label>
        );
      })}
      {!items?.length && <p class="empty">{empty ?? (items ? "Nothing fits." : "Loading…")}</p>}
    </div>
  );
}
