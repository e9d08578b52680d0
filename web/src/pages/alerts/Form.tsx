// A dialog whose fields are the keys of a request. The hub judges them, and names the one at fault.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { asApiError, type ApiError } from "../../lib/api";
import { useStatus } from "../../lib/hub";
import { Dialog } from "../../parts/Dialog";
import { withoutFlags } from "./words";

export interface Field {
  name: string;
  label: string;
  hint?: string;
  placeholder?: string;
  /** Makes it a choice: from each value to its name. */
  options?: Record<string, string>;
  suggestions?: string[];
  isRequired?: boolean;
  hasLines?: boolean;
  /** It shares its row with another. */
  isShort?: boolean;
}

export type Values = Record<string, string>;

/** offset counts bytes of UTF-8. */
function pointAt(input: HTMLElement | null, offset: unknown): void {
  input?.focus();
  if (!(input instanceof HTMLInputElement) || typeof offset !== "number") return;
  const before = new TextDecoder().decode(new TextEncoder().encode(input.value).slice(0, offset));
  const word = /^\S*/.exec(input.value.slice(before.length))?.[0] ?? "";
  input.setSelectionRange(before.length, before.length + word.length);
}

interface InputProps {
  field: Field;
  value: string;
  onInput: (value: string) => void;
  /** It is shown if it is about this field. */
  error?: ApiError;
}

export function Input({ field, value, onInput, error }: InputProps): JSX.Element {
  const { name, label, hint, options, suggestions } = field;
  const id = `field-${name}`;
  const fault = error?.detail.field === name ? error : undefined;
  useLayoutEffect(() => {
    if (fault) pointAt(document.getElementById(id), fault.detail.offset);
  }, [fault, id]);
  const common = {
    id,
    value,
    required: field.isRequired,
    "aria-invalid": Boolean(fault),
    "aria-describedby": `${id}-fault ${id}-hint`,
    onInput: (event: { currentTarget: { value: string } }) => onInput(event.currentTarget.value),
  };
  const typed = { placeholder: field.placeholder, autocomplete: "off", spellcheck: false };
  return (
    <div class={field.isShort ? "entry short" : "entry"}>
      <label for={id}>{label}</label>
      {options ? (
        <select {...common}>
          {Object.entries(options).map(([key, text]) => (
            <option key={key} value={key}>
              {text}
            </option>
          ))}
        </select>
      ) : field.hasLines ? (
        <textarea {...common} {...typed} rows={2} />
      ) : (
        <input {...common} {...typed} autocapitalize="off" list={`${id}-list`} />
      )}
      <datalist id={`${id}-list`}>
        {suggestions?.map((text) => (
          <option key={text} value={text} />
        ))}
      </datalist>
      {fault && (
        <p id={`${id}-fault`} class="fault" role="alert">
          {withoutFlags(fault.message.replace(new RegExp(`^${name}: `), ""))}
        </p>
      )}
      {hint && (
        <p id={`${id}-hint`} class="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

/** What was typed into a form that was taken away unclosed, as when a login ends. */
const drafts = new Map<string, Values>();

interface FormProps {
  title: string;
  action: string;
  fields?: Field[];
  initial?: Values;
  send: (values: Values) => Promise<void>;
  onClose: () => void;
  children?: ComponentChildren;
}

export function Form({ fields = [], initial = {}, send, ...dialog }: FormProps): JSX.Element {
  const key = JSON.stringify([useStatus().caller, dialog.title]);
  const [values, setValues] = useState(drafts.get(key) ?? initial);
  const [error, setError] = useState<ApiError>();

  function type(name: string, value: string): void {
    const typed = { ...(drafts.get(key) ?? values), [name]: value };
    drafts.set(key, typed);
    setValues(typed);
  }

  async function submit(): Promise<void> {
    setError(undefined);
    try {
      await send(drafts.get(key) ?? values);
      drafts.delete(key);
    } catch (thrown) {
      const error = asApiError(thrown);
      setError(error);
      const isPlaced = fields.some(({ name }) => name === error.detail.field);
      throw new Error(isPlaced ? "nothing was saved" : withoutFlags(error.message));
    }
  }

  function close(): void {
    drafts.delete(key);
    dialog.onClose();
  }

  return (
    <Dialog {...dialog} onSubmit={submit} onClose={close}>
      {dialog.children}
      {fields.length > 0 && (
        <div class="entries">
          {fields.map((field) => (
            <Input
              key={field.name}
              field={field}
              value={values[field.name] ?? ""}
              onInput={(value) => type(field.name, value)}
              error={error}
            />
          ))}
        </div>
      )}
    </Dialog>
  );
}

/** The hub takes null for "the default". */
export function textOf(value: string | undefined): string | null {
  const text = value?.trim() ?? "";
  return text === "" ? null : text;
}

export function linesOf(value: string | undefined): string[] {
  return (value ?? "").split("\n").flatMap((line) => textOf(line) ?? []);
}
