"""Precision and recall of each state and finding, on simulated jobs and clusters."""
import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from hub import BenchError, Hub, Json, wait_for
from score import OF_CLUSTERS, OF_JOBS, OF_NODES, OF_THE_PRESENT, SPELLS, VERDICTS, Score

GOAL = 0.95
LEAST_CASES = 50
NAMES = {"STATE": VERDICTS + SPELLS, "FINDING": OF_JOBS + OF_NODES + OF_CLUSTERS}


@dataclass
class Cluster:
    scenario: str
    nodes: int
    gpus: int
    history: str
    poll: str = "10s"


# The seeds of the queue's clusters are consecutive, and so go round its six kinds of demand.
CLUSTERS = (
    *[Cluster("jobs", 32, 4, "7h")] * 6, *[Cluster("jobs", 16, 8, "6h")] * 2,
    *[Cluster("nodes", 16, 2, "2h", "60s")] * 26,
    *[Cluster("queue", 1, 4, "3h", "60s")] * 156, *[Cluster("queue", 2, 2, "3h", "60s")] * 156,
)


@dataclass
class Outcome:
    source: str
    truth: Json
    reports: Optional[list[Json]]  # one for each of the truth's jobs; None for a small cluster
    findings: list[Json]


def read_report(hub: Hub, job: Json) -> Json:
    def judged() -> Optional[Json]:
        report = hub.call("GET", f"jobs/{job['run']}")
        return None if any("still going" in note for note in report["notes"]) else report
    return wait_for(f"the diagnosis of job {job['id']}", judged)


def read_open_findings(hub: Hub) -> list[Json]:
    findings = [{**item, "run": None} for item in hub.items("findings")
                if item["kind"] not in OF_JOBS]
    status = hub.call("GET", "status")
    if status["scheduler"]["stale"] or status["agents"].get("silent"):
        raise BenchError("this machine is too busy: a cluster's data was stale when it was read")
    return findings


def run_cluster(build: Path, cluster: Cluster, seed: int) -> Outcome:
    flags = (f"--seed {seed} --scenario {cluster.scenario} --nodes {cluster.nodes} "
             f"--gpus {cluster.gpus} --history {cluster.history}")
    with tempfile.TemporaryDirectory(prefix="sweat-bench.") as folder, \
            Hub(build, Path(folder), cluster.poll) as hub:
        truth = hub.simulate(*flags.split())
        if cluster.scenario != "jobs":
            return Outcome(flags, truth, None, read_open_findings(hub))
        reports = [read_report(hub, job) for job in truth["jobs"]]
    return Outcome(flags, truth, reports,
                   [{**item, "run": job["run"]} for job, report in zip(truth["jobs"], reports)
                    for item in report["findings"]])


def print_table(score: Score, left_out: tuple[str, ...]) -> list[str]:
    """Returns the names that fall short."""
    short = []
    for title, names in NAMES.items():
        print(f"\n{title:18} PRECISION  RECALL   FOUND  MISSED   FALSE")
        for name in (name for name in names if name not in left_out):
            tally = score.tallies[name]
            rates = (tally.precision(), tally.recall())
            precision, recall = ("-" if rate is None else f"{rate:.3f}" for rate in rates)
            remark = (f"  under {GOAL}" if any(rate is not None and rate < GOAL for rate in rates)
                      else "  too few cases" if tally.found + tally.missed < LEAST_CASES else "")
            print(f"{name:18} {precision:>9} {recall:>7} {tally.found:7} {tally.missed:7} "
                  f"{tally.false:7}{remark}")
            short += [name] if remark else []
    return short


def print_misses(score: Score) -> None:
    for miss in sorted(score.misses, key=lambda miss: miss.name):
        print(f"{miss.name}: {miss.what}\n  sweat-sim {miss.source}")
        if miss.job:
            given = {key: value for key, value in miss.job["parameters"].items() if value}
            print(f"  job {miss.job['id']}, {miss.job['pattern']}, {miss.job['gpu_type']}: "
                  f"{json.dumps(given)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the programs' folder")
    parser.add_argument("--seed", type=int, default=1, help="which clusters to simulate (1)")
    parser.add_argument("--misses", action="store_true", help="list each miss and false alarm")
    parser.add_argument("--only-jobs", action="store_true",
                        help="leave out the findings that are in no job's report")
    options = parser.parse_args()
    clusters = [each for each in CLUSTERS if each.scenario == "jobs" or not options.only_jobs]
    score = Score()
    print(f"Diagnosis of SIMULATED jobs and clusters, seed {options.seed}. This takes minutes.",
          flush=True)
    pool = ThreadPoolExecutor(4)
    try:
        for outcome in pool.map(
                lambda at: run_cluster(options.build.resolve(), clusters[at],
                                       options.seed * 1000 + at), range(len(clusters))):
            for job, report in zip(outcome.truth["jobs"], outcome.reports or []):
                score.add_job(outcome.source, job, report)
            score.add_findings(outcome.source, outcome.truth, outcome.findings,
                               at_present=outcome.reports is None)
    except (BenchError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    finally:
        pool.shutdown(cancel_futures=True)
    if options.misses:
        print_misses(score)
    rarest, count = score.patterns.most_common()[-1]
    print(f"{sum(score.patterns.values())} whole jobs of {len(score.patterns)} patterns, and "
          f"{len(clusters)} clusters. The rarest pattern is {rarest}, with {count}.")
    short = print_table(score, OF_THE_PRESENT if options.only_jobs else ())
    print(f"\nHealthy jobs called idle or hung: {score.wronged} of {score.healthy}")
    if count < LEAST_CASES:
        short.append(f"too few jobs of {rarest}")
    if short or score.wronged:
        print(f"FAILED: {', '.join(short + ['healthy jobs'] * bool(score.wronged))}. "
              "--misses lists each case.")
    print("All of these figures are simulated. Real jobs are more varied.")
    return 1 if short or score.wronged else 0


if __name__ == "__main__":
    sys.exit(main())
