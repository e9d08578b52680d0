import { fullTime } from "../../lib/time";

/** The hub words the start of its history in its own zone. start is null if it did not send that. */
export function inViewersZone(notes: string[], start: number | null): string[] {
  return notes.map((note) =>
    note.replace(/(history starts) at [^,]*/, `$1 ${start ? `at ${fullTime(start)}` : "later"}`),
  );
}
