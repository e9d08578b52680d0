// All that `sweat job` says before its table.
import type { JSX } from "preact";
import { count, duration, measure, percent, sentence } from "../../lib/format";
import { rangeLink } from "../../lib/range";
import { hrefWith } from "../../lib/route";
import type { State } from "../../lib/states";
import type { Finding } from "../../lib/types";
import { Findings, JobLink } from "../../parts/Findings";
import { Card } from "../../parts/Page";
import { StateBadge, StateBar, StateLegend } from "../../parts/States";
import { Lines, type Line } from "./Lines";
import { Some } from "./Some";
import type { Report } from "./types";

const MARGIN_S = 300;

interface Told {
  evidence: string | null;
  advice: string | null;
}

function seenAndTry({ evidence, advice }: Told): Line[] {
  return [
    ["Seen", evidence && sentence(evidence)],
    ["Try", advice && sentence(advice)],
  ];
}

function Heading({ state, text }: { state: State | null; text: string | null }): JSX.Element {
  return (
    <h2 class="job-verdict">
      {state && <span class={`state-${state} word`}>{state}</span>}
      {text}
    </h2>
  );
}

function TimeSpent({ report }: { report: Report }): JSX.Element | null {
  const { gpu_seconds: held, states, verdict } = report;
  const [unit, name] = held < 3600 ? [60, "minutes"] : [3600, "hours"];
  if (!(held > 0) || verdict === "unknown") return null;
  return (
    <div class="job-spent">
      <p>
        <strong>{count(report.lost_seconds / unit, 1)}</strong> of {count(held / unit, 1)} GPU-
        {name} lost{report.end ? "" : " so far"}
      </p>
      <StateBar amounts={states} />
      <StateLegend
        amounts={states}
        format={(seconds) => (seconds < held / 200 ? "<1%" : percent(seconds / held))}
      />
    </div>
  );
}

/** A link to that time. */
function when(report: Report, { start, end }: Finding): JSX.Element {
  const offset = (time: number): string => duration(time - (report.start ?? time));
  return (
    <a class="small" href={hrefWith(rangeLink({ from: start - MARGIN_S, to: end + MARGIN_S }))}>
      {start === end ? `at ${offset(start)}` : `from ${offset(start)} to ${offset(end)}`} into the
      run
    </a>
  );
}

function remarks(report: Report): Line[] {
  return [
    ...report.notes.map((note): Line => ["Note", note]),
    ...report.outliers.map(({ job, reason }): Line => [
      "Odd",
      <>
        <JobLink id={job} />: {reason}
      </>,
    ]),
    ...report.disagreements.map(({ message }): Line => ["Check", message]),
  ];
}

export function Verdict({ report }: { report: Report }): JSX.Element {
  const { verdict, state_now: now, flop_util_estimate: flops } = report;
  const findings = report.findings.map((one) =>
    report.parts.length ? one : { ...one, job: null },
  );
  const firstOfKind = new Map([...findings].reverse().map((one) => [one.kind, one]));
  const lines: Line[] = [
    ...seenAndTry(report),
    ["Now", now && now !== verdict && <StateBadge state={now} />],
    [
      "FLOPs",
      flops !== null &&
        `${measure(flops, "%")} of the tensor cores' peak, as an estimate from their activity and clock.`,
    ],
  ];

  return (
    <>
      <section class="card" aria-label="Verdict">
        <div class="job-answer">
          <div class="stack">
            <Heading state={verdict} text={report.headline} />
            <Some rows={remarks(report)} most={report.notes.length + 8}>
              {(rows) => <Lines lines={[...lines, ...rows]} />}
            </Some>
          </div>
          <TimeSpent report={report} />
        </div>
        {report.explanations.map((other) => (
          <div key={other.state} class="stack job-also">
            <Heading
              state={other.state}
              text={`${percent((report.states[other.state] ?? 0) / report.gpu_seconds)} of the time${other.state === now ? ", and now" : ""}.`}
            />
            <Lines lines={seenAndTry(other)} />
          </div>
        ))}
      </section>
      {findings.length > 0 && (
        <Card title="Findings">
          <Some
            rows={findings}
            isOdd={(one) => firstOfKind.get(one.kind) === one}

            most={Math.max(firstOfKind.size, 4)}
          >
            {(rows) => (
              <Findings
                findings={rows}
                when={report.parts.length ? undefined : (one) => when(report, one)}
              />
            )}
          </Some>
        </Card>
      )}
    </>
  );
}
