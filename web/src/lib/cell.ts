import { useEffect, useState } from "preact/hooks";

/** A value that the whole application shares. */
export class Cell<T> {
  private readonly listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    if (Object.is(value, this.value)) return;
    this.value = value;
    for (const listener of [...this.listeners]) listener();
  }

  /** Returns what ends the watch. */
  watch(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

/** The cell's value. The component is drawn again when it changes. */
export function useCell<T>(cell: Cell<T>): T {
  const [, setSeen] = useState(cell.value);
  useEffect(() => {
    setSeen(cell.value);
    return cell.watch(() => setSeen(cell.value));
  }, [cell]);
  return cell.value;
}
