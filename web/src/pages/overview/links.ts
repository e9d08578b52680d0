import { rangeLink } from "../../lib/range";
import { href, route, type Params } from "../../lib/route";

/** A link to a list of the present, which a range in the past would hide. */
export function hrefNow(path: string[], params: Params = {}): string {
  return href(path, route.value.params.has("to") ? { ...params, ...rangeLink(undefined) } : params);
}
