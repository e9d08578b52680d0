import type { JSX } from "preact";

interface ChoiceProps<T extends string> {
  label: string;
  /** From each value to its name. */
  options: Record<T, string>;
  value: T | undefined;
  onChange: (value: T) => void;
}

/** A few choices side by side. */
export function Segments<T extends string>({
  label,
  options,
  value,
  onChange,
}: ChoiceProps<T>): JSX.Element {
  return (
    <div class="segments" role="group" aria-label={label}>
      {Object.entries<string>(options).map(([key, name]) => (
        <button
          key={key}
          type="button"
          aria-pressed={key === value}
          onClick={() => onChange(key as T)}
        >
          {name}
        </button>
      ))}
    </div>
  );
}

export function Select<T extends string>({
  label,
  options,
  value,
  onChange,
}: ChoiceProps<T>): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <select value={value} onChange={(event) => onChange(event.currentTarget.value as T)}>
        {Object.entries<string>(options).map(([key, name]) => (
          <option key={key} value={key}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}
