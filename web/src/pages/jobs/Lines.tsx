import type { ComponentChildren, JSX } from "preact";

export type Line = [label: string, text: ComponentChildren];

/** Sentences with a label each, as the terminal has them. Those without a text are left out. */
export function Lines({ lines }: { lines: Line[] }): JSX.Element {
  return (
    <dl class="job-lines">
      {lines
        .filter(([, text]) => text)
        .map(([label, text], at, all) => (
          <div key={at} class={label === "Try" ? "try" : undefined}>
            <dt>{label !== all[at - 1]?.[0] && label}</dt>
            <dd>{text}</dd>
          </div>
        ))}
    </dl>
  );
}
