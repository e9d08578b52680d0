// What `sweat share` shows.
import { Fragment, type JSX } from "preact";
import { apiPath, ERRAND_TIMEOUT_MS } from "../../lib/api";
import { duration, sentence } from "../../lib/format";
import { useApi, type Loaded } from "../../lib/load";
import { rangeParams, useRange } from "../../lib/range";
import { href } from "../../lib/route";
import { fullTime, spanLabel } from "../../lib/time";
import { Await, Notes, Page } from "../../parts/Page";
import { RangePicker } from "../../parts/RangePicker";
import { inViewersZone } from "../ledger/notes";
import { AccountLink, AccountView } from "./AccountView";
import { Tree } from "./Tree";
import { ROOT, type SharesAnswer } from "./types";
import "./shares.css";

/** Slurm works shares out only every few minutes. */
const EVERY_S = 60;

/** So that the tree stays within reach of somebody who is in many. */
const OWN_SHOWN = 3;

function hoursNotes({ data, error }: Loaded<SharesAnswer>): string[] {
  if (error) return [`The GPU-hours are left out: ${error.message}.`];
  if (!data?.ledger) return ["The hub is still counting the GPU-hours."];
  const { since, until, notes } = data.ledger;
  return [
    until > since
      ? `GPU-hours are from ${spanLabel(since, until)}, of jobs that you may see. Shares and use do not follow the range.`
      : "The hub has no GPU-hours in this time range.",
    ...inViewersZone(notes, until > since ? since : null),
  ];
}

function Warning({ answer: { shares, scheduler } }: { answer: SharesAnswer }): JSX.Element | null {
  const text = shares.error
    ? `the shares are old: ${shares.error}`
    : scheduler.accounting_error &&
      `these are the controller's own figures, and accounting does not answer: ${scheduler.accounting_error}`;
  return text ? (
    <p class="problem" role="alert">
      {sentence(text)}
    </p>
  ) : null;
}

function Everything({ answer }: { answer: SharesAnswer }): JSX.Element {
  const own = answer.accounts.filter(({ members }) =>
    members.some(({ user }) => user === answer.user),
  );
  return (
    <>
      {own.slice(0, OWN_SHOWN).map((account) => (
        <Fragment key={account.account}>
          <h2>
            Your account <AccountLink name={account.account} />
          </h2>
          <AccountView account={account} viewer={answer.user} />
        </Fragment>
      ))}
      {own.length > OWN_SHOWN && (
        <p class="tools">
          You are also in
          {own.slice(OWN_SHOWN).map(({ account }) => (
            <AccountLink key={account} name={account} />
          ))}
        </p>
      )}
      <Tree answer={answer} />
    </>
  );
}

export function Shares({ id }: { id?: string }): JSX.Element {
  const range = useRange("30d");
  const path = id ? apiPath("shares", id) : "shares";
  const shares = useApi<SharesAnswer>(path, { all: !id }, { everyS: EVERY_S });
  // A second question, because a ledger may be slow or refused, and the shares stand without it.
  const withHours = useApi<SharesAnswer>(
    shares.data ? path : null,
    { all: !id, ...rangeParams(range) },
    { everyS: EVERY_S, timeoutMs: ERRAND_TIMEOUT_MS },
  );
  const loaded = withHours.data && !withHours.error ? withHours : shares;
  const account = id ? loaded.data?.accounts[0] : undefined;
  const age = loaded.data?.shares;

  return (
    <Page
      title={id ? `Account ${account?.account ?? id}` : "Shares"}
      subtitle={
        <>
          {id ? <a href={href(["shares"])}>Shares</a> : "Fair share"}
          {account?.parent && account.parent !== ROOT && (
            <>
              , in <AccountLink name={account.parent} />
            </>
          )}
          {age && `, as of ${fullTime(age.time)} (${duration(age.age)} ago)`}
        </>
      }
      tools={<RangePicker range={range} />}
    >
      <Await loaded={loaded}>
        {(answer) => (
          <>
            <Warning answer={answer} />
            {account ? (
              <AccountView account={account} viewer={answer.user} />
            ) : (
              <Everything answer={answer} />
            )}
            <Notes notes={hoursNotes(withHours)} />
          </>
        )}
      </Await>
    </Page>
  );
}
