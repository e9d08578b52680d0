import type { JSX } from "preact";
import { plural } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useApi } from "../../lib/load";
import { rangeParams, useRange } from "../../lib/range";
import { hrefWith, setParams, useRoute } from "../../lib/route";
import type { List } from "../../lib/types";
import { Await, Card, Empty, Page } from "../../parts/Page";
import { RangePicker } from "../../parts/RangePicker";
import { Pager } from "../../parts/Table";
import { FILTERS, Filters } from "./Filters";
import { JobTable } from "./JobTable";
import type { Job } from "./types";

const PAGE_SIZE = 50;
const FIRST_SORT = "lost";

export function JobList(): JSX.Element {
  const { params } = useRoute();
  const range = useRange("1d");
  const isAdmin = useStatus().caller.role === "admin";
  const filters = Object.fromEntries(FILTERS.map((name) => [name, params.get(name)?.trim()]));
  const isFiltered = Object.values(filters).some(Boolean);
  const unfiltered = Object.fromEntries([...FILTERS, "cursor"].map((name) => [name, null]));
  const loaded = useApi<List<Job> & { total: number }>("jobs", {
    ...filters,
    ...rangeParams(range),
    sort: params.get("sort") ?? FIRST_SORT,
    reverse: params.has("reverse"),
    expand: params.has("expand"),
    cursor: params.get("cursor"),
    timeline: true,
    limit: PAGE_SIZE,
  });

  return (
    <Page
      title="Jobs"
      subtitle={`${isAdmin ? "Those" : "Those that you may see, and"} that ran or waited in this time range. Figures are of a job's whole run.`}
      tools={<RangePicker range={range} />}
    >
      <Card>
        <Filters />
        <div class="tools">
          <strong role="status">{loaded.data && plural(loaded.data.total, "job")}</strong>
          {isFiltered && <a href={hrefWith(unfiltered)}>Clear the filters</a>}
          <label class="field push">
            <input
              type="checkbox"
              checked={params.has("expand")}
              onChange={(event) => setParams({ expand: event.currentTarget.checked, cursor: null })}
            />
            <span>Each task of an array</span>
          </label>
        </div>
        <Await loaded={loaded}>
          {({ items, next, total }) => (
            <>
              {items.length ? (
                <JobTable label="Jobs" rows={items} sort={FIRST_SORT} />
              ) : (
                <Empty
                  title="No jobs"
                  why={
                    total
                      ? "there are no more after the last page"
                      : isFiltered
                        ? "none in this time range fits the filters; only the search matches part of a name"
                        : "a longer time range may have some"
                  }
                />
              )}
              <Pager next={next} shown={items.length} total={total} />
            </>
          )}
        </Await>
      </Card>
    </Page>
  );
}
