import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../../lib/format";

const MORE_ROWS = 200;

interface SomeProps<T> {
  rows: T[];
  /** These go first if there are too many. */
  isOdd?: (row: T) => boolean;
  most?: number;
  children: (rows: T[]) => ComponentChildren;
}

/** The first of many things, and a button for more. */
export function Some<T>({ rows, isOdd, most = 16, children }: SomeProps<T>): JSX.Element {
  const [more, setMore] = useState(0);
  if (rows.length <= most) return <>{children(rows)}</>;
  const ordered = [...rows.filter((row) => isOdd?.(row)), ...rows.filter((row) => !isOdd?.(row))];
  return (
    <>
      {children(ordered.slice(0, most + more))}
      {rows.length > most + more && (
        <div class="tools end">
          <span class="muted">
            {count(most + more)} of {count(rows.length)}
          </span>
          <button onClick={() => setMore(more + MORE_ROWS)}>Show more</button>
        </div>
      )}
    </>
  );
}
