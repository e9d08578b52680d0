import type { JSX } from "preact";
import type { Range } from "../../lib/range";
import { href, useRoute } from "../../lib/route";
import { RangePicker } from "../../parts/RangePicker";

const TIMED = ["history", "replay", "reclaiming"];

/** The URL's "view", if it is among those named, and else "". */
export function useView(views: Record<string, string>): string {
  const view = useRoute().params.get("view") ?? "";
  return Object.hasOwn(views, view) ? view : "";
}

/** Each view has filters of its own, so only the time range goes along. */
export function Tabs({
  views,
  range,
}: {
  views: Record<string, string>;
  range: Range;
}): JSX.Element {
  const { path } = useRoute();
  const current = useView(views);
  return (
    <div class="tabs">
      <nav aria-label="Views">
        {Object.entries(views).map(([view, name]) => (
          <a key={view} href={href(path, { view })} aria-current={view === current && "page"}>
            {name}
          </a>
        ))}
      </nav>
      {TIMED.includes(current) && <RangePicker range={range} />}
    </div>
  );
}
