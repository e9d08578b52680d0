import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useApi } from "../../lib/load";
import { setParams, useRoute } from "../../lib/route";
import type { List } from "../../lib/types";
import { Select } from "../../parts/Choice";
import { Dialog } from "../../parts/Dialog";
import { Await } from "../../parts/Page";
import type { Cluster } from "./types";

const PARTS = { gpu: "GPU", cpu: "CPU", largemem: "large memory", all: "all" };
const JOBS = { all: "all", whole: "whole nodes", shared: "sharing nodes" };
const UNITS = { nodes: "nodes", cores: "cores", memory: "memory" };

function hasGpus(part: string): boolean {
  return part === "gpu" || part === "all";
}

function choosePartitions(form: FormData): undefined {
  setParams({ partition: (form.getAll("partition") as string[]).join(",") });
}

function Partitions({ chosen, onClose }: { chosen: string[]; onClose: () => void }): JSX.Element {
  const loaded = useApi<List<{ name: string }>>("partitions");
  return (
    <Dialog title="Partitions" action="Apply" onSubmit={choosePartitions} onClose={onClose}>
      <Await loaded={loaded}>
        {({ items }) => (
          <div class="tools">
            {items.map(({ name }) => (
              <label key={name} class="field">
                <input
                  type="checkbox"
                  name="partition"
                  value={name}
                  defaultChecked={chosen.includes(name)}
                />
                {name}
              </label>
            ))}
          </div>
        )}
      </Await>
      <p class="muted small">With none ticked, all that are open to you count.</p>
    </Dialog>
  );
}

/** The hub has the defaults, so what the URL does not choose is taken from its answer. */
export function Choices({ cluster }: { cluster?: Cluster }): JSX.Element {
  const { params } = useRoute();
  const [isOpen, setOpen] = useState(false);
  const part = params.get("part") ?? cluster?.part ?? "gpu";
  const unit = params.get("unit");
  const partitions = params.get("partition") ?? "";
  return (
    <>
      <Select<string>
        label="Nodes"
        options={PARTS}
        value={part}
        onChange={(part) =>
          setParams({ part, unit: unit === "gpus" && !hasGpus(part) ? null : unit })
        }
      />
      <Select<string>
        label="Jobs"
        options={JOBS}
        value={params.get("jobs") ?? "all"}
        onChange={(jobs) => setParams({ jobs })}
      />
      <Select<string>
        label="Count"
        options={hasGpus(part) ? { gpus: "GPUs", ...UNITS } : UNITS}
        value={unit ?? (part === "gpu" ? "gpus" : "nodes")}
        onChange={(unit) => setParams({ unit })}
      />
      <button onClick={() => setOpen(true)}>
        <span class="muted">Partitions</span> <span class="clip">{partitions || "all"}</span>
      </button>
      {isOpen && <Partitions chosen={partitions.split(",")} onClose={() => setOpen(false)} />}
    </>
  );
}
