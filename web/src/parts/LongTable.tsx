import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../lib/format";
import { Table, type TableProps } from "./Table";

const MORE_ROWS = 200;

interface LongTableProps<T> extends TableProps<T> {
  /** How many rows it starts with. */
  first?: number;
  /** Rows that always end it, such as a sum. */
  last?: T[];
}

/** For a list that the hub does not page. Drawing thousands of rows would take seconds. */
export function LongTable<T>({
  rows,
  first = 50,
  last = [],
  ...table
}: LongTableProps<T>): JSX.Element {
  const [most, setMost] = useState(first);
  return (
    <>
      <Table {...table} rows={[...rows.slice(0, most), ...last]} />
      {rows.length > most && (
        <div class="tools end">
          <span class="muted">
            {count(most)} of {count(rows.length)}
          </span>
          <button onClick={() => setMost(most + MORE_ROWS)}>Show more</button>
        </div>
      )}
    </>
  );
}
