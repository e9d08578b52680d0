import type { JSX } from "preact";
import { hours, UNKNOWN } from "../../lib/format";
import { LongTable } from "../../parts/LongTable";
import type { Column } from "../../parts/Table";
import { exactPercent, factor, levelFs, lostHours } from "./figures";
import type { Figures } from "./types";

interface ShareTableProps<T> {
  label: string;
  /** The columns that say whose row it is. */
  names: Column<T>[];
  rows: T[];
  rowKey: (row: T) => string;
  /** Whether share and use are of the cluster, and not of the account that a row competes in. */
  ofCluster?: boolean;
}

/** Use as a bar, and the share as a mark on it. Both are from 0 to 1. */
function Gauge({ share, usage }: { share: number; usage: number }): JSX.Element {
  return (
    <span class="share-gauge" aria-hidden="true">
      <i style={{ width: `${usage * 100}%` }} />
      <b style={{ left: `${share * 100}%` }} />
    </span>
  );
}

export function ShareTable<T extends Figures>({
  names,
  ofCluster,
  ...table
}: ShareTableProps<T>): JSX.Element {
  const shareOf = (row: T): number | null => (ofCluster ? row.cluster_share : row.share) ?? null;
  const usageOf = (row: T): number | null => (ofCluster ? row.cluster_usage : row.usage) ?? null;
  // Otherwise a thousand small shares would all look alike.
  const largest = table.rows.reduce(
    (most, row) => Math.max(most, shareOf(row) ?? 0, usageOf(row) ?? 0),
    Number.MIN_VALUE,
  );

  function gauge(row: T): JSX.Element | null {
    const [share, usage] = [shareOf(row), usageOf(row)];
    return share === null || usage === null ? null : (
      <Gauge share={share / largest} usage={usage / largest} />
    );
  }

  /** A column with nothing in it is left out. */
  function optional(heading: string, cell: (row: T) => string, isSpare = false): Column<T>[] {
    return table.rows.some((row) => cell(row) !== UNKNOWN)
      ? [{ heading, cell, isNumber: true, isSpare }]
      : [];
  }

  const columns: Column<T>[] = [
    ...names,
    {
      heading: "Share",
      isNumber: true,
      cell: (row) => (row.raw_shares === "parent" ? "parent" : exactPercent(shareOf(row))),
    },
    { heading: "Used", isNumber: true, cell: (row) => exactPercent(usageOf(row)) },
    { heading: "Use (bar) and share (mark)", isSpare: true, cell: gauge },
    ...optional("LevelFS", levelFs, true),
    ...optional("FairShare", (row) => factor(row.fair_share)),
    ...optional("GPU-hours", (row) => hours(row.gpu_seconds), true),
    ...optional("Lost", lostHours),
    ...optional("Unknown", (row) => hours(row.unknown_seconds || null), true),
  ];
  return <LongTable {...table} columns={columns} first={100} />;
}
