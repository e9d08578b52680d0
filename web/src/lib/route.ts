// A view is wholly in the URL's fragment: #/jobs/12?range=1h. So it works under any prefix.
import { Cell, useCell } from "./cell";

export type Params = Record<string, string | number | boolean | null | undefined>;

export interface Route {
  /** Decoded, such as ["jobs", "12"]. */
  path: string[];
  params: URLSearchParams;
}

/** These go along from page to page. */
const CARRIED = ["range", "from", "to"];

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function read(): Route {
  const [path = "", ...query] = location.hash.slice(1).split("?");
  return {
    path: path.split("/").filter(Boolean).map(decode),
    params: new URLSearchParams(query.join("?")),
  };
}

export const route = new Cell(read());
addEventListener("hashchange", () => route.set(read()));

export function useRoute(): Route {
  return useCell(route);
}

/** Starts from base. A value that is null, undefined, false or "" removes its parameter. */
export function queryOf(params: Params, base?: Iterable<[string, string]>): string {
  const all = new URLSearchParams([...(base ?? [])]);
  for (const [name, value] of Object.entries(params)) {
    if (value === null || value === undefined || value === false || value === "") all.delete(name);
    else all.set(name, String(value));
  }
  const text = all.toString().replace(/%2C/g, ",");
  return text && `?${text}`;
}

function fragment(path: string[], query: string): string {
  return `#/${path.map((part) => encodeURIComponent(part).replace(/%3A/g, ":")).join("/")}${query}`;
}

/** A link to another view, which keeps the chosen time range. */
export function href(path: string[], params: Params = {}): string {
  const carried = [...route.value.params].filter(([name]) => CARRIED.includes(name));
  return fragment(path, queryOf(params, carried));
}

/** A link to this view with some parameters changed. */
export function hrefWith(params: Params): string {
  return fragment(route.value.path, queryOf(params, route.value.params));
}

/** With replace, as while somebody types, it adds no step to the browser's history. */
export function go(link: string, replace = false): void {
  if (replace) history.replaceState(null, "", link);
  else if (link !== location.hash) history.pushState(null, "", link);
  route.set(read());
}

export function setParams(params: Params, replace = false): void {
  go(hrefWith(params), replace);
}
