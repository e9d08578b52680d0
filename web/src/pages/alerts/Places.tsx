import type { JSX } from "preact";
import { count } from "../../lib/format";
import { rangeLink } from "../../lib/range";
import { href } from "../../lib/route";
import { JobLink } from "../../parts/Findings";
import type { Alert, Subject } from "./types";

const PLACES_SHOWN = 3;

/** A node's page opens with this much on either side of an alert that is over. */
const MARGIN_S = 600;

export function placeOf({ node, gpu }: Subject): string | null {
  return node && (gpu === null ? node : `${node}:${gpu}`);
}

function distinct(subjects: Subject[], key: (subject: Subject) => string | null): Subject[] {
  return [...new Map(subjects.filter(key).map((subject) => [key(subject), subject])).values()];
}

/** An alert's jobs, and its GPUs or nodes, as links. */
export function Places({ alert }: { alert: Alert }): JSX.Element {
  const { subjects, since, resolved } = alert;
  const jobs = distinct(subjects, ({ run }) => run);
  const places = distinct(subjects, placeOf);
  const then = resolved ? rangeLink({ from: since - MARGIN_S, to: resolved + MARGIN_S }) : {};
  const atLeast = alert.subject_count > subjects.length ? "at least " : "";
  const rest = ({ length }: Subject[]): JSX.Element | false =>
    length > PLACES_SHOWN && <span>{`and ${atLeast}${count(length - PLACES_SHOWN)} more`}</span>;
  if (!jobs.length && !places.length) return <span>{alert.place}</span>;
  return (
    <>
      {jobs.slice(0, PLACES_SHOWN).map(({ job, run }) => (
        <span key={run}>
          job <JobLink id={job ?? ""} run={run} />
        </span>
      ))}
      {rest(jobs)}
      {jobs[0]?.user && <span class="muted">of {jobs[0].user}</span>}
      {places.slice(0, PLACES_SHOWN).map((subject) => (
        <a key={placeOf(subject)} href={href(["nodes", subject.node ?? ""], then)}>
          {placeOf(subject)}
        </a>
      ))}
      {rest(places)}
    </>
  );
}
