import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useApi } from "../../lib/load";
import { setParams, useRoute } from "../../lib/route";
import type { List, Metric } from "../../lib/types";
import { Dialog } from "../../parts/Dialog";
import { Checklist } from "./Checklist";

const MOST_ADDED = 12;

export function useCatalogue(): Metric[] | undefined {
  return useApi<List<Metric>>("metrics", { limit: 1000 }, { everyS: 3600 }).data?.items;
}

export function useAdded(): string[] {
  const names = useRoute().params.get("metrics")?.split(",") ?? [];
  return [...new Set(names.filter(Boolean))].slice(0, MOST_ADDED);
}

function MetricDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const catalogue = useCatalogue();
  const [chosen, setChosen] = useState(useAdded());
  const [search, setSearch] = useState("");
  const words = search.toLowerCase().split(" ");
  // A job's metrics are on its own page.
  const found = catalogue?.filter(
    ({ name, domain, description }) =>
      domain !== "job" &&
      words.every((word) => `${name} ${description}`.toLowerCase().includes(word)),
  );
  return (
    <Dialog
      title="More metrics"
      action="Show"
      onClose={onClose}
      onSubmit={() => {
        setParams({ metrics: chosen.join() });
        return undefined;
      }}
    >
      <input
        type="search"
        aria-label="Search metrics"
        placeholder="Search, such as nvlink or nfs"
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <Checklist
        items={found?.map(({ name, description }) => ({ name, detail: description }))}
        chosen={chosen}
        most={MOST_ADDED}
        onChange={setChosen}
      />
      <p class="muted small">
        {chosen.length} chosen, of at most {MOST_ADDED}.
      </p>
    </Dialog>
  );
}

export function AddMetric(): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button onClick={() => setOpen(true)}>Add metrics</button>
      {isOpen && <MetricDialog onClose={() => setOpen(false)} />}
    </>
  );
}
