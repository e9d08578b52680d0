import type { ComponentChildren, JSX, TargetedSubmitEvent } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { asApiError } from "../lib/api";
import { sentence } from "../lib/format";

interface DialogProps {
  title: string;
  /** The name of its main button. */
  action: string;
  /** The dialog closes if this succeeds, and shows the message of what it throws. */
  onSubmit: (form: FormData) => Promise<unknown> | undefined;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal form, open for as long as it is drawn. */
export function Dialog({ title, action, onSubmit, onClose, children }: DialogProps): JSX.Element {
  const ref = useRef<HTMLDialogElement>(null);
  const [problem, setProblem] = useState("");
  const [isBusy, setBusy] = useState(false);
  useLayoutEffect(() => ref.current?.showModal(), []);

  async function submit(event: TargetedSubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    setBusy(true);
    try {
      await onSubmit(new FormData(event.currentTarget));
      ref.current?.close();
    } catch (error) {
      setProblem(error instanceof Error ? error.message : asApiError(error).message);
    }
    setBusy(false);
  }

  return (
    <dialog ref={ref} onClose={onClose} aria-label={title}>
      <form class="stack" onSubmit={(event) => void submit(event)}>
        <h2>{title}</h2>
        {children}
        {problem && (
          <p class="problem" role="alert">
            {sentence(problem)}
          </p>
        )}
        <div class="tools end">
          <button type="button" onClick={() => ref.current?.close()}>
            Cancel
          </button>
          <button class="primary" disabled={isBusy}>
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export function formText(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === "string" ? value.trim() : "";
}
