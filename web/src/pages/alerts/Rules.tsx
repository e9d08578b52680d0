// What fires now, and every rule.
import type { JSX } from "preact";
import { count, duration, sentence, UNKNOWN } from "../../lib/format";
import { useApi } from "../../lib/load";
import { rangeLink } from "../../lib/range";
import { href, useRoute } from "../../lib/route";
import type { List } from "../../lib/types";
import { Await, Card, Empty, Notes } from "../../parts/Page";
import { Pager, Table, type Column } from "../../parts/Table";
import { AlertList } from "./History";
import type { Alert, Rule } from "./types";
import { RuleLink, SEVERITIES, STATUS_MEANINGS, Tag, threshold } from "./words";

const PAGE_SIZE = 100;
const FIRING_LOADED = 50;
const FIRING_SHOWN = 4;

export function RuleStatus({ rule }: { rule: Rule }): JSX.Element {
  const amount = rule.firing || rule.pending;
  return (
    <>
      <Tag word={rule.status} meaning={STATUS_MEANINGS[rule.status]} />
      {amount > 0 && <span class="muted"> {count(amount)}</span>}
    </>
  );
}

const COLUMNS: Column<Rule>[] = [
  { heading: "Rule", cell: ({ name, owner }) => <RuleLink name={name} owner={owner} /> },
  { heading: "Status", cell: (rule) => <RuleStatus rule={rule} /> },
  { heading: "Severity", cell: ({ severity }) => severity },
  {
    heading: "Condition",
    isSpare: true,
    cell: ({ when }) => (
      <span class="clip">
        <code>{when}</code>
      </span>
    ),
  },
  {
    heading: "Threshold",
    isSpare: true,
    cell: (rule) => (rule.threshold === null ? UNKNOWN : threshold(rule)),
  },
  { heading: "For", isSpare: true, cell: (rule) => duration(rule.for) },
  { heading: "Per", isSpare: true, cell: ({ per }) => per },
  {
    heading: "Attached to",
    isSpare: true,
    cell: ({ targets }) => <span class="clip">{targets.join(", ") || UNKNOWN}</span>,
  },
];

function gravestFirst(alerts: Alert[]): Alert[] {
  const rank = ({ severity }: Alert): number => Object.keys(SEVERITIES).indexOf(severity);
  return [...alerts].sort((a, b) => rank(b) - rank(a));
}

function Firing(): JSX.Element {
  const loaded = useApi<List<Alert>>("alerts", { status: "firing", limit: FIRING_LOADED });
  const { items = [], next } = loaded.data ?? {};
  const all = href(["alerts"], { view: "history", status: "firing", ...rangeLink(undefined) });
  const hasMore = Boolean(next) || items.length > FIRING_SHOWN;
  return (
    <Card title="Firing now" tools={hasMore && <a href={all}>See all {!next && items.length}</a>}>
      <Await loaded={loaded}>
        {() =>
          items.length || next ? (
            <AlertList alerts={gravestFirst(items).slice(0, FIRING_SHOWN)} />
          ) : (
            <p class="muted">
              Nothing that you may see. A rule is judged only where it is attached.
            </p>
          )
        }
      </Await>
    </Card>
  );
}

export function Rules(): JSX.Element {
  const loaded = useApi<List<Rule> & { notes: string[] }>("alerts/rules", {
    cursor: useRoute().params.get("cursor"),
    limit: PAGE_SIZE,
  });
  return (
    <>
      <Firing />
      <Card title="Rules">
        <Await loaded={loaded}>
          {({ items, next, notes }) => (
            <>
              {items.length ? (
                <Table
                  label="Rules"
                  columns={COLUMNS}
                  rows={items}
                  rowKey={(rule) => rule.full_name}
                />
              ) : (
                <Empty title="No rules" />
              )}
              <Pager next={next} shown={items.length} />
              <Notes
                notes={[
                  ...notes.map(sentence),
                  ...(items.some(({ status }) => status === "hidden")
                    ? [`A status is hidden if ${STATUS_MEANINGS.hidden}.`]
                    : []),
                ]}
              />
            </>
          )}
        </Await>
      </Card>
    </>
  );
}
