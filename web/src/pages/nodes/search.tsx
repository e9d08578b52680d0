// Finding nodes, in their list and in the picker.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useApi } from "../../lib/load";
import type { Params } from "../../lib/route";
import type { List } from "../../lib/types";
import { Select } from "../../parts/Choice";

const TYPING_PAUSE_MS = 200;

/** The text, once the typing pauses. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** Brackets or commas make it a host list; anything else is words to look for. */
export function searchParams(text: string): Params {
  return /[[,]/.test(text) ? { node: text.replace(/\s+/g, "") } : { search: text.trim() };
}

/** It is not there for a viewer from whom Slurm keeps the partitions. */
export function PartitionSelect({
  value,
  onChange,
}: {
  value: string;
  onChange: (name: string) => void;
}): JSX.Element | null {
  const { data } = useApi<List<{ name: string }>>("partitions", { limit: 1000 }, { everyS: 600 });
  const names = [...(data?.items.map(({ name }) => name) ?? []), value].filter(Boolean);
  const options = { "": "all", ...Object.fromEntries(names.map((name) => [name, name])) };
  return names.length ? (
    <Select<string> label="Partition" options={options} value={value} onChange={onChange} />
  ) : null;
}
