// Loading data for a component, and loading it again.
import { useEffect, useRef, useState } from "preact/hooks";
import { asApiError, request, type ApiError } from "./api";
import { Cell } from "./cell";
import { refreshChoice } from "./prefs";
import { queryOf, type Params } from "./route";

/** Each new value asks for a refresh. */
const beat = new Cell({ isManual: false });

export function refresh(): void {
  beat.set({ isManual: true });
}

let lastBeatMs = Date.now();
setInterval(() => {
  const everyMs = Number(refreshChoice.value) * 1000;
  if (!everyMs || document.hidden || Date.now() - lastBeatMs < everyMs) return;
  lastBeatMs = Date.now();
  beat.set({ isManual: false });
}, 500);

/** How many loads are under way. */
export const busyCount = new Cell(0);

export interface Loaded<T> {
  /** After a failed refresh, this is the last that there was. */
  data?: T;
  error?: ApiError;
}

/** Rests this many times as long as the hub took, so that viewers cannot keep it busy. */
const REST_PER_WORK = 5;

/**
 * Loads whenever the key changes, and on every refresh, though automatically at most once in everyS.
 * With a null key it loads nothing. What was loaded for another key is never returned.
 */
export function useLoad<T>(
  key: string | null,
  load: (signal: AbortSignal) => Promise<T>,
  everyS = 0,
): Loaded<T> {
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  const latest = useRef(load);
  latest.current = load;

  useEffect(() => {
    if (key === null) return;
    const abort = new AbortController();
    let dueMs = 0;
    let isBusy = false;
    let isWantedAgain = false;

    async function run(key: string): Promise<void> {
      const startMs = Date.now();
      isBusy = true;
      busyCount.set(busyCount.value + 1);
      try {
        const data = await latest.current(abort.signal);
        if (!abort.signal.aborted) setState({ key, data });
        dueMs = startMs + Math.max(everyS * 1000, (Date.now() - startMs) * REST_PER_WORK);
      } catch (thrown) {
        const error = asApiError(thrown);
        const isPassing = !error.status || error.status >= 500;
        if (!abort.signal.aborted)
          setState((old) => ({
            key,
            error,
            data: isPassing && old.key === key ? old.data : undefined,
          }));
      }
      busyCount.set(busyCount.value - 1);
      isBusy = false;
      if (!isWantedAgain || abort.signal.aborted) return;
      isWantedAgain = false;
      await run(key);
    }

    void run(key);
    const unwatch = beat.watch(() => {
      if (isBusy) isWantedAgain ||= beat.value.isManual;
      else if (beat.value.isManual || Date.now() >= dueMs) void run(key);
    });
    return () => {
      unwatch();
      abort.abort();
    };
  }, [key, everyS]);

  return state.key === key ? state : {};
}

export interface ApiOptions {
  everyS?: number;
  timeoutMs?: number;
}

/** A GET under api/v1/. With a null path it loads nothing. */
export function useApi<T>(
  path: string | null,
  params: Params = {},
  options: ApiOptions = {},
): Loaded<T> {
  return useLoad(
    path === null ? null : path + queryOf(params),
    (signal) => request<T>(path ?? "", { params, signal, timeoutMs: options.timeoutMs }),
    options.everyS,
  );
}
