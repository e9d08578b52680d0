import type { ComponentChildren, JSX } from "preact";
import { count, hours, UNKNOWN } from "../../lib/format";
import { rangeLink, type Range } from "../../lib/range";
import { href, useRoute } from "../../lib/route";
import { LongTable } from "../../parts/LongTable";
import { StateBar } from "../../parts/States";
import type { Column } from "../../parts/Table";
import { FIGURES, type Figure } from "./figures";
import { GROUPINGS, type LedgerAnswer, type Row } from "./types";

const SUMS: Partial<Record<Row["kind"], string>> = {
  others: "(others)",
  unheld: "(not held)",
  all: "(all)",
};

const ON_PHONES = ["gpu_seconds", "lost_seconds"];

const byName = new Intl.Collator("en", { numeric: true });

function nameCell({ kind, name }: Row, range: Range): ComponentChildren {
  if (!name) return SUMS[kind] ?? "(none)";
  // Jobs cannot be listed by their type of GPU.
  return kind === "gpu-type" ? (
    <span class="clip" title={name}>
      {name}
    </span>
  ) : (
    <a
      class="clip"
      title={`The jobs of ${name}`}
      href={href(["jobs"], { [kind]: name, sort: "lost", ...rangeLink(range) })}
    >
      {name}
    </a>
  );
}

function columnOf({ key, heading = "", of, isPlain }: Figure): Column<Row> {
  return {
    heading,
    isNumber: true,
    isSpare: !ON_PHONES.includes(key),
    sort: key,
    falls: true,
    cell: (row) => {
      const value = of(row);
      if (!value) return <span class="muted">{UNKNOWN}</span>;
      return isPlain ? count(value, 2) : hours(value);
    },
  };
}

/** The hub's own order is by what was lost. */
function arrange(rows: Row[], params: URLSearchParams): Row[] {
  const wanted = (params.get("search") ?? "").trim().toLowerCase();
  const found = rows.filter(({ name }) => (name ?? "").toLowerCase().includes(wanted));
  const figure = FIGURES.find(({ key }) => key === params.get("sort"));
  if (figure) found.sort((a, b) => (figure.of(b) ?? -1) - (figure.of(a) ?? -1));
  if (params.get("sort") === "name")
    found.sort((a, b) => byName.compare(a.name ?? "", b.name ?? ""));
  return params.has("reverse") ? found.reverse() : found;
}

export function Rows({ ledger, range }: { ledger: LedgerAnswer; range: Range }): JSX.Element {
  const { by, items, total } = ledger;
  const { params } = useRoute();
  const figures = FIGURES.filter(
    ({ key, heading, of }) => heading && (key === "lost_seconds" || items.some((row) => of(row))),
  );
  const named = items.filter(({ kind }) => kind === by);
  return (
    <div class="stack ledger-rows">
      <LongTable<Row>
        label="Ledger"
        columns={[
          { heading: GROUPINGS[by], sort: "name", cell: (row) => nameCell(row, range) },
          { heading: "States", cell: ({ states }) => <StateBar amounts={states} /> },
          ...figures.map(columnOf),
        ]}
        rows={arrange(named, params)}
        last={[...items.filter(({ kind }) => kind !== by), { ...total, kind: "all", name: null }]}
        rowKey={({ kind, name }) => `${kind} ${name ?? ""}`}
        sort="lost_seconds"
        first={25}
      />
    </div>
  );
}
