import type { JSX } from "preact";
import { useStatus } from "../../lib/hub";
import { useApi } from "../../lib/load";
import { hrefWith, useRoute } from "../../lib/route";
import type { Finding, List } from "../../lib/types";
import { Findings } from "../../parts/Findings";
import { Await, Card, Empty } from "../../parts/Page";

const FEW = 4;
const MANY = 200;

export function OpenFindings(): JSX.Element {
  const isLong = useRoute().params.has("findings");
  const { sees_all: seesAll, scheduler } = useStatus();
  // The hub looks at every node and job for these.
  const loaded = useApi<List<Finding>>("findings", { limit: MANY }, { everyS: 30 });
  const { items = [], next } = loaded.data ?? {};
  const tools = items.length > FEW && (
    <a href={hrefWith({ findings: isLong ? null : "all" })}>
      {isLong ? "Show fewer" : `Show ${next ? "the first" : "all"} ${items.length}`}
    </a>
  );
  return (
    <Card title="Open findings, costliest first" tools={tools}>
      <Await loaded={loaded}>
        {() =>
          items.length ? (
            <Findings findings={isLong ? items : items.slice(0, FEW)} />
          ) : scheduler.stale ? (
            <Empty why="jobs cannot be judged without fresh data from Slurm" />
          ) : (
            <Empty title="None" />
          )
        }
      </Await>
      {!seesAll && <p class="muted small">Only findings that you may see are listed.</p>}
    </Card>
  );
}
