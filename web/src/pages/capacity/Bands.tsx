import type { JSX } from "preact";
import { count, UNKNOWN } from "../../lib/format";
import { Table, type Column } from "../../parts/Table";
import type { Amounts, Cluster } from "./types";
import { bandName, GIB, gpuMemory } from "./words";

const CLASSES: { key: keyof Amounts; name: string; meaning?: string; isOptional?: boolean }[] = [
  { key: "available", name: "Idle (available)", meaning: "a job could have these now" },
  { key: "running", name: "Running", meaning: "held by jobs" },
  {
    key: "reserved",
    name: "Reserved",
    meaning: "kept for a reservation, a waiting job or one user",
    isOptional: true,
  },
  {
    key: "stranded",
    name: "Stranded",
    meaning: "on nodes with no cores or memory left",
    isOptional: true,
  },
  { key: "down", name: "Down", meaning: "down, drained or lost" },
  { key: "total", name: "Total" },
];

/** A class, or with a type, that type's part of it. */
interface Row {
  kind: (typeof CLASSES)[number];
  type?: string;
  cells: Amounts[];
}

function rowsOf({ bands, types }: Cluster): Row[] {
  return CLASSES.flatMap((kind) => {
    const hasAny = (cells: Amounts[]): boolean => cells.some((cell) => cell[kind.key]);
    if (kind.isOptional && !hasAny(bands)) return [];
    const parts = types
      .filter((type) => hasAny(type.bands))
      .map((type) => ({ kind, type: type.name + gpuMemory(type), cells: type.bands }));
    return [{ kind, cells: bands }, ...parts];
  });
}

function label({ kind, type }: Row): JSX.Element {
  return type ? (
    <span class="band-type">{type}</span>
  ) : (
    <>
      <strong>{kind.name}</strong> <span class="muted small spare">{kind.meaning}</span>
    </>
  );
}

export function Bands({ cluster }: { cluster: Cluster }): JSX.Element {
  const scale = cluster.unit === "memory" ? GIB : 1;
  const columns = cluster.bands.map((band, at): Column<Row> => ({
    heading: bandName(band),
    isNumber: true,
    cell: ({ kind, cells }) => {
      const cell = cells[at];
      return cell?.total ? count(Math.floor(cell[kind.key] / scale)) : UNKNOWN;
    },
  }));
  return (
    <div class="bands">
      <Table
        label="Capacity"
        columns={[{ heading: "Type of node", cell: label }, ...columns]}
        rows={rowsOf(cluster)}
        rowKey={({ kind, type }) => `${kind.key} ${type ?? ""}`}
      />
    </div>
  );
}
