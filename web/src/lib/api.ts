// Talking to the hub. All paths are relative to the page.
import { Cell } from "./cell";
import { queryOf, type Params } from "./route";

const TIMEOUT_MS = 20_000;

/** Ledgers and replays wait their turn, and a replay may run for ten minutes. */
export const ERRAND_TIMEOUT_MS = 11 * 60_000;

export class ApiError extends Error {
  constructor(
    /** 0 if there was no answer. */
    readonly status: number,
    message: string,
    /** The hub's error object, which may say more. */
    readonly detail: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

/** The hub has said that it does not know the caller. */
export const isLoggedOut = new Cell(false);

export interface Call {
  method?: "GET" | "POST" | "PATCH" | "DELETE";
  params?: Params;
  body?: unknown;
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** Escapes each part: apiPath("jobs", id). */
export function apiPath(...parts: string[]): string {
  return parts.map(encodeURIComponent).join("/");
}

async function exchange(path: string, call: Call): Promise<[number, unknown]> {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), call.timeoutMs ?? TIMEOUT_MS);
  call.signal?.addEventListener("abort", () => abort.abort());
  try {
    const response = await fetch(`api/v1/${path}${queryOf(call.params ?? {})}`, {
      method: call.method ?? "GET",
      // Another site's page cannot send this header, and the hub takes no change without it.
      headers: { "Sweat-Dashboard": "1", "Content-Type": "application/json" },
      body: call.body === undefined ? null : JSON.stringify(call.body),
      signal: abort.signal,
      redirect: "manual",
    });
    // The hub never redirects: this is a proxy that wants the user to sign in.
    if (response.type === "opaqueredirect") return [401, null];
    return [response.status, await response.json().catch(() => null)];
  } catch {
    throw new ApiError(
      0,
      abort.signal.aborted ? "the hub took too long to answer" : "the hub cannot be reached",
    );
  } finally {
    clearTimeout(timer);
  }
}

/** path is under api/v1/. Fails with an ApiError. */
export async function request<T>(path: string, call: Call = {}): Promise<T> {
  const [status, body] = await exchange(path, call);
  const error = (body as { error?: Record<string, unknown> } | null)?.error;
  if (status < 300 && body !== null) return body as T;
  if (status === 401 && typeof error?.message !== "string")
    throw new ApiError(0, "your site's sign-on has ended: reload the page");
  if (status === 401) isLoggedOut.set(true);
  // A proxy answers for a hub that is gone.
  if (typeof error?.message !== "string") throw new ApiError(0, "the hub cannot be reached");
  throw new ApiError(status, error.message, error);
}

export function asApiError(error: unknown): ApiError {
  return error instanceof ApiError ? error : new ApiError(0, String(error));
}
