import type { ComponentChildren, JSX } from "preact";
import { count } from "../lib/format";
import { setParams, useRoute } from "../lib/route";

export interface Column<T> {
  heading: string;
  cell: (row: T) => ComponentChildren;
  isNumber?: boolean;
  /** A phone leaves it out. */
  isSpare?: boolean;
  /** Makes the heading a button that puts this in the URL's "sort", and turns "reverse" over. */
  sort?: string;
  /** Whether that order starts with the largest. */
  falls?: boolean;
}

export interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  rowKey: (row: T) => string;
  /** The order while the URL names none. */
  sort?: string;
}

function classOf<T>(column: Column<T>): string {
  return `${column.isNumber ? "number" : ""} ${column.isSpare ? "spare" : ""}`;
}

/** It shows the rows as they come; sorting them is up to the page or the hub. */
export function Table<T>({ label, columns, rows, rowKey, sort }: TableProps<T>): JSX.Element {
  const { params } = useRoute();
  const sortedBy = params.get("sort") ?? sort;
  const isReversed = params.has("reverse");

  function heading(column: Column<T>): JSX.Element {
    const isSorted = column.sort !== undefined && column.sort === sortedBy;
    const order = isReversed === Boolean(column.falls) ? "ascending" : "descending";
    const choose = (): void =>
      setParams({ sort: column.sort, reverse: isSorted && !isReversed, cursor: null });
    return (
      <th
        key={column.heading}
        scope="col"
        class={classOf(column)}
        aria-sort={isSorted ? order : undefined}
      >
        {column.sort ? <button onClick={choose}>{column.heading}</button> : column.heading}
      </th>
    );
  }

  return (
    <div class="scroll">
      <table aria-label={label}>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map((column) => (
                <td key={column.heading} class={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Goes through a list that the hub pages, by the URL's "cursor". */
export function Pager({
  next,
  shown,
  total,
}: {
  next: string | null;
  shown: number;
  total?: number;
}): JSX.Element | null {
  const isFirst = !useRoute().params.has("cursor");
  if (isFirst && !next) return null;
  return (
    <nav class="tools end" aria-label="Pages">
      <span class="muted">
        {count(shown)}
        {total !== undefined && ` of ${count(total)}`}
      </span>
      <button disabled={isFirst} onClick={() => setParams({ cursor: null })}>
        First
      </button>
      <button disabled={!next} onClick={() => setParams({ cursor: next })}>
        Next
      </button>
    </nav>
  );
}
