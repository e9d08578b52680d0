import type { JSX } from "preact";
import { setParams, useRoute } from "../../lib/route";
import { Card, Empty } from "../../parts/Page";
import { AccountLink } from "./AccountView";
import { ShareTable } from "./ShareTable";
import type { Account, SharesAnswer } from "./types";

const DEEPEST_INDENT = 8;

export function Tree({ answer }: { answer: SharesAnswer }): JSX.Element {
  const { accounts, affects_priority } = answer;
  const search = useRoute().params.get("search") ?? "";
  const wanted = search.trim().toLowerCase();
  const rows = accounts.filter(
    ({ account, members }) =>
      account.toLowerCase().includes(wanted) ||
      members.some(({ user }) => user.toLowerCase() === wanted),
  );
  const depths = new Map<string | null, number>();
  // In a part of the tree, an indent would put an account under one that it is not in.
  for (const { account, parent } of wanted ? [] : accounts)
    depths.set(account, Math.min((depths.get(parent) ?? -1) + 1, DEEPEST_INDENT));
  const name = ({ account }: Account): JSX.Element => (
    <span style={{ paddingLeft: (depths.get(account) ?? 0) * 14 }}>
      <AccountLink name={account} />
    </span>
  );

  return (
    <Card
      title="Share and use of the cluster"
      tools={
        <input
          type="search"
          aria-label="Find an account, or a user's"
          placeholder="Account or user"
          value={search}
          onInput={(event) => setParams({ search: event.currentTarget.value }, true)}
        />
      }
    >
      {!affects_priority && <p>{accounts[0]?.meaning}</p>}
      {rows.length ? (
        <ShareTable
          label="Accounts"
          names={[{ heading: "Account", cell: name }]}
          rows={rows}
          rowKey={({ account }) => account}
          ofCluster
        />
      ) : (
        <Empty
          title="No accounts"
          why={accounts.length ? "none has that name or member" : "Slurm shows you no account"}
        />
      )}
    </Card>
  );
}
