import type { JSX } from "preact";
import { count, sentence } from "../../lib/format";
import { useStatus } from "../../lib/hub";
import { useApi } from "../../lib/load";
import { useRoute } from "../../lib/route";
import { shortTime } from "../../lib/time";
import type { List } from "../../lib/types";
import { Await, Card, Empty } from "../../parts/Page";
import { Pager, Table, type Column } from "../../parts/Table";
import { Filter } from "./History";
import type { Delivery, Rule } from "./types";
import { listener, Tag } from "./words";

const PAGE_SIZE = 50;

const COLUMNS: Column<Delivery>[] = [
  { heading: "Posted", cell: ({ created }) => shortTime(created) },
  { heading: "Status", cell: ({ status }) => <Tag word={status} /> },
  {
    heading: "Message",
    cell: ({ summary, error, due }) => (
      <span class="wrap">
        {summary}
        {error && (
          <span class="fault">
            {sentence(error)} {due && `It is tried again at ${shortTime(due)}.`}
          </span>
        )}
      </span>
    ),
  },
  {
    heading: "To",
    cell: (delivery) => <span class="wrap">{delivery.recipients ?? listener(delivery)}</span>,
  },
  { heading: "Rule", isSpare: true, cell: ({ rule }) => rule },
  { heading: "Attempts", isNumber: true, isSpare: true, cell: ({ attempts }) => count(attempts) },
];

/** Of one rule, or of all. */
export function Deliveries({ rule }: { rule?: Rule }): JSX.Element {
  const { params } = useRoute();
  const whose = useStatus().caller.role === "admin" ? "message" : "mail to you";
  const loaded = useApi<List<Delivery>>("alerts/deliveries", {
    rule: rule?.name,
    status: params.get("status"),
    cursor: params.get("cursor"),
    limit: PAGE_SIZE,
  });
  const options = { waiting: "waiting", sent: "sent", failed: "failed" };
  return (
    <Card title="Deliveries" tools={<Filter name="status" label="Status" options={options} />}>
      <Await loaded={loaded}>
        {({ items, next }) => {
          // The hub goes by the name alone, and a user's rule tells nobody else.
          const rows = items.filter(({ user }) => !rule?.owner || user === rule.owner);
          return (
            <>
              {rows.length ? (
                <Table
                  label="Deliveries"
                  columns={COLUMNS}
                  rows={rows}
                  rowKey={({ id }) => `${id}`}
                />
              ) : (
                <Empty
                  title="No messages"
                  why={
                    next
                      ? "there may be some on the next page"
                      : `there is no such ${whose} from the last 14 days`
                  }
                />
              )}
              <Pager next={next} shown={rows.length} />
            </>
          );
        }}
      </Await>
    </Card>
  );
}
