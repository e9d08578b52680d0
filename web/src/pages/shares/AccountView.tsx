import type { JSX } from "preact";
import { hours, UNKNOWN } from "../../lib/format";
import { href } from "../../lib/route";
import { Card, Tile } from "../../parts/Page";
import type { Column } from "../../parts/Table";
import { exactPercent, levelFs, lostHours } from "./figures";
import { ShareTable } from "./ShareTable";
import { ROOT, type Account, type Member } from "./types";

export function AccountLink({ name }: { name: string }): JSX.Element {
  return <a href={href(["shares", name])}>{name}</a>;
}

interface PartProps {
  label: string;
  account: Account;
  ofCluster?: number | null;
  ofLevel: number | null;
}

/** PrivateData may leave only the part of the account above. */
function Part({ label, account, ofCluster, ofLevel }: PartProps): JSX.Element {
  const above = `of ${account.ranked_in ?? "the account above it"}`;
  const hasLevel = ofLevel !== null && account.ranked_in !== ROOT;
  if (ofCluster == null)
    return (
      <Tile label={label} value={exactPercent(ofLevel)}>
        {ofLevel !== null && above}
      </Tile>
    );
  return (
    <Tile label={label} value={exactPercent(ofCluster)}>
      of the cluster{hasLevel && `, ${exactPercent(ofLevel)} ${above}`}
    </Tile>
  );
}

function memberNames(members: Member[], viewer: string | null): Column<Member>[] {
  const user: Column<Member> = {
    heading: "User",
    cell: ({ user }) => (
      <>
        {user} {user === viewer && <span class="tag">you</span>}
      </>
    ),
  };
  return members.some(({ partition }) => partition)
    ? [user, { heading: "Partition", cell: ({ partition }) => partition ?? "any" }]
    : [user];
}

interface AccountProps {
  account: Account;
  viewer: string | null;
}

export function AccountView({ account, viewer }: AccountProps): JSX.Element {
  const { members, sub_accounts, meaning } = account;
  const level = account.level ?? "this account, or with Fairshare=parent the one above";
  const lost = lostHours(account);
  return (
    <>
      {meaning && <p class="card share-meaning">{meaning}</p>}
      <div class="tiles">
        <Part
          label="Share"
          account={account}
          ofCluster={account.cluster_share}
          ofLevel={account.share}
        />
        <Part
          label="Used"
          account={account}
          ofCluster={account.cluster_usage}
          ofLevel={account.usage}
        />
        {levelFs(account) !== UNKNOWN && (
          <Tile label="LevelFS" value={levelFs(account)}>
            {account.level_fs === "inf" ? "it has used nothing" : "its share over its use"}
          </Tile>
        )}
        {lost !== UNKNOWN && (
          <Tile label="Lost" value={lost}>
            of {hours(account.gpu_seconds)} GPU-hours
          </Tile>
        )}
      </div>
      {members.length > 0 && (
        <Card title={`Members: share and use within ${level}`}>
          <ShareTable
            label={`Members of ${account.account}`}
            names={memberNames(members, viewer)}
            rows={[
              ...members.filter(({ user }) => user === viewer),
              ...members.filter(({ user }) => user !== viewer),
            ]}
            rowKey={({ user, partition }) => `${user} ${partition ?? ""}`}
          />
        </Card>
      )}
      {sub_accounts.length > 0 && (
        <Card title={`Sub-accounts: share and use within ${level}`}>
          <ShareTable
            label={`Sub-accounts of ${account.account}`}
            names={[{ heading: "Account", cell: ({ account }) => <AccountLink name={account} /> }]}
            rows={sub_accounts}
            rowKey={({ account }) => account}
          />
        </Card>
      )}
    </>
  );
}
