// What `sweat cluster` shows.
import type { JSX } from "preact";
import { count, duration } from "../../lib/format";
import { useApi } from "../../lib/load";
import { useRoute } from "../../lib/route";
import { fullTime, shortTime } from "../../lib/time";
import { LongTable } from "../../parts/LongTable";
import { Await, Card, Empty, Notes, Page, Tile } from "../../parts/Page";
import { Meter, StateBar, StateLegend } from "../../parts/States";
import type { Column } from "../../parts/Table";
import { Bands } from "./Bands";
import { Choices } from "./Choices";
import type { Cluster, Reservation } from "./types";
import { gpuMemory, title, whyEmpty } from "./words";
import "./capacity.css";

const CHOICES = ["part", "jobs", "unit", "partition"];

const RESERVATION_COLUMNS: Column<Reservation>[] = [
  {
    heading: "Name",
    cell: ({ name, maintenance }) => (
      <span class="reservation">
        {name} {maintenance && <span class="tag warn">maintenance</span>}
      </span>
    ),
  },
  { heading: "From", cell: ({ active, start }) => (active ? "in force" : shortTime(start)) },
  { heading: "Until", cell: ({ end }) => shortTime(end) },
  {
    heading: "Of these nodes",
    isNumber: true,
    isSpare: true,
    cell: ({ node_count }) => count(node_count),
  },
  {
    heading: "All its nodes",
    isSpare: true,
    cell: ({ nodes }) => <span class="wrap">{nodes}</span>,
  },
];

function Gpus({ cluster: { free, in_use } }: { cluster: Cluster }): JSX.Element | null {
  if (!free.length) return null;
  return (
    <div class="tiles capacity-tiles">
      {free.map((kind) => (
        <Tile
          key={kind.type}
          label={(kind.type ?? "GPUs") + gpuMemory(kind)}
          value={`${count(kind.available)} available`}
        >
          of {count(kind.total)} GPUs, for a short job
          <Meter part={kind.available / kind.total} />
        </Tile>
      ))}
      {in_use && Object.keys(in_use).length > 0 && (
        <section class="tile in-use" aria-label="In use">
          <span class="muted">Of the GPUs that jobs hold</span>
          <StateBar amounts={in_use} />
          <StateLegend amounts={in_use} format={count} />
        </section>
      )}
    </div>
  );
}

function Tables({ cluster }: { cluster: Cluster }): JSX.Element {
  const { part, bands, notes, reservations } = cluster;
  return (
    <>
      {(part === "gpu" || part === "all") && <Gpus cluster={cluster} />}
      <Card title={title(cluster)}>
        {bands.length ? (
          <>
            <Bands cluster={cluster} />
            <p class="muted small">
              A column has every node that would take a job of that length, so the columns overlap.
              A dash means that no such node takes the job.
            </p>
          </>
        ) : (
          <Empty why={whyEmpty(cluster)} />
        )}
        <Notes notes={notes} />
      </Card>
      {reservations.length > 0 && (
        <Card title="Reservations">
          <LongTable
            label="Reservations"
            columns={RESERVATION_COLUMNS}
            rows={reservations}
            rowKey={({ name }) => name}
            first={10}
          />
          {reservations.some(({ active }) => !active) && (
            <p class="muted small">Jobs that end before a reservation starts still fit.</p>
          )}
        </Card>
      )}
    </>
  );
}

export function Capacity(): JSX.Element {
  const { params } = useRoute();
  const loaded = useApi<Cluster>(
    "cluster",
    Object.fromEntries(CHOICES.map((name) => [name, params.get(name)])),
  );
  const scheduler = loaded.data?.scheduler;
  return (
    <Page
      title="Capacity"
      subtitle={
        scheduler
          ? `What is free, as of ${fullTime(scheduler.time)} (${duration(scheduler.age)} ago)`
          : "What is free"
      }
      tools={<Choices cluster={loaded.data} />}
    >
      <Await loaded={loaded}>{(cluster) => <Tables cluster={cluster} />}</Await>
    </Page>
  );
}
