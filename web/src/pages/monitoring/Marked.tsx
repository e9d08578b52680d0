import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count, sentence } from "../../lib/format";
import { href } from "../../lib/route";
import { shortSpan } from "../../lib/time";
import { JobLink, NodeLink } from "../../parts/Findings";
import { Empty } from "../../parts/Page";
import { around, logLink, type Happening, type Happenings } from "./happenings";

const FIRST_SHOWN = 8;
const PLACES_SHOWN = 4;

function Entry({ item, hasLogs }: { item: Happening; hasLogs: boolean }): JSX.Element {
  const { from, to, nodes } = item;
  const places = item.gpus.length ? item.gpus : nodes;
  return (
    <li>
      <div class="tools">
        <span class={item.isFault ? "sign fault" : "sign"} aria-hidden="true" />
        <strong>{item.name}</strong>
        {item.job && (
          <span>
            job <JobLink id={item.job} />
          </span>
        )}
        {places.slice(0, PLACES_SHOWN).map((name) => (
          <NodeLink key={name} name={name} />
        ))}
        {places.length > PLACES_SHOWN && <span>and {places.length - PLACES_SHOWN} more</span>}
        <span class="muted">{shortSpan(from, to)}</span>
        {item.isOpen && <span class="tag">open</span>}
        {nodes[0] && (
          <span class="tools push">
            <a href={href(["jobs"], { node: nodes.join(), ...around(from, to) })}>Jobs then</a>
            {hasLogs && <a href={logLink(nodes[0], from, to)}>Log then</a>}
          </span>
        )}
      </div>
      {item.words && <p class="muted">{sentence(item.words)}</p>}
    </li>
  );
}

/** What the charts mark, in words and with the ways on from there. */
export function Marked({
  items,
  isComplete,
  hasLogs,
}: Happenings & { hasLogs: boolean }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  return (
    <>
      {!isComplete && (
        <p class="old-note">There may be more than these: choose fewer nodes or a shorter time.</p>
      )}
      {items.length ? (
        <ul class="findings">
          {items.slice(0, isWhole ? undefined : FIRST_SHOWN).map((item, at) => (
            <Entry key={at} item={item} hasLogs={hasLogs} />
          ))}
        </ul>
      ) : (
        <Empty title="None in this time range" />
      )}
      {items.length > FIRST_SHOWN && (
        <div>
          <button onClick={() => setWhole(!isWhole)}>
            {isWhole ? "Show fewer" : `Show all ${count(items.length)}`}
          </button>
        </div>
      )}
    </>
  );
}
