"""Sets what a hub said against what sweat-sim planted. docs/simulation.md gives the rules."""
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Optional

from hub import Json

VERDICTS = ("working", "starved", "light", "idle", "hung")
SPELLS = ("startup", "suspended", "unknown", "down")
OF_JOBS = ("unused_gpus", "straggler", "taking_turns", "tcp_fallback", "slow_start",
           "oversized_request")
OF_NODES = ("cooling", "throttled", "xid", "gpu_lost", "stray_process", "repeat_offender",
            "stranded_gpus")
OF_CLUSTERS = ("idle_cluster", "backlog", "spare_capacity")

# No job's report has these, and a hub lists them only while they are open.
OF_THE_PRESENT = ("stray_process", "repeat_offender", "stranded_gpus", *OF_CLUSTERS)
OPEN_FOR_SECONDS = 900

# How far a spell's length may be off for each GPU: a few windows, or this share of it.
SLACK_SECONDS = 45
SLACK_SHARE = 0.25


@dataclass
class Tally:
    found: int = 0
    missed: int = 0
    false: int = 0

    def precision(self) -> Optional[float]:
        return self.found / (self.found + self.false) if self.found + self.false else None

    def recall(self) -> Optional[float]:
        return self.found / (self.found + self.missed) if self.found + self.missed else None


@dataclass
class Miss:
    name: str  # of the state or finding
    what: str
    source: str  # the flags that make its cluster again
    job: Optional[Json]  # as it was planted


def overlap(a: Json, b: Json) -> int:
    """In seconds; negative if they are apart."""
    return min(a["end"], b["end"]) - max(a["start"], b["start"])


def matches(planted: Json, said: Json) -> bool:
    if planted["kind"] != said["kind"]:
        return False
    if said["kind"] in OF_JOBS:
        return planted["run"] == said["run"]
    return overlap(planted, said) >= 0 and (not planted["node"] or planted["node"] in said["nodes"])


def is_a_case(planted: Json, truth: Json, at_present: bool) -> bool:
    if not at_present:
        return planted["required"] and planted["kind"] not in OF_THE_PRESENT
    return (planted["required"] and planted["kind"] not in OF_JOBS and
            planted["start"] + OPEN_FOR_SECONDS <= truth["end"] <= planted["end"])


def is_borne_out(said: Json, planted: list[Json]) -> bool:
    """A cluster's finding must lie within planted spans for at least half of its length."""
    if said["kind"] not in OF_CLUSTERS:
        return bool(planted)
    covered, until = 0, said["start"]
    for span in sorted(planted, key=lambda span: span["start"]):
        covered += max(overlap(span, {"start": until, "end": said["end"]}), 0)
        until = max(until, span["end"])
    return bool(planted) and 2 * covered >= said["end"] - said["start"]


@dataclass
class Score:
    tallies: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    patterns: Counter[str] = field(default_factory=Counter)
    misses: list[Miss] = field(default_factory=list)
    healthy: int = 0
    wronged: int = 0  # healthy jobs that were called idle or hung

    def add_job(self, source: str, job: Json, report: Json) -> None:
        said = f"the verdict is {report['verdict']}, from {report['states']}"
        self.healthy += job["healthy"]
        # A job that is cut short before its first work has only ever been idle.
        if job["healthy"] and (report["states"].get("hung") or
                               report["verdict"] == "idle" and has_worked(job, report)):
            self.wronged += 1
            self.misses.append(Miss("healthy", said, source, job))
        if not job["complete"]:
            return
        self.patterns[job["pattern"]] += 1
        if report["verdict"] in job["verdicts"]:
            self.tallies[report["verdict"]].found += 1
        elif job["verdicts"]:
            self.tallies[job["verdicts"][0]].missed += 1
            self.tallies[report["verdict"]].false += 1
            self.misses.append(Miss(job["verdicts"][0], f"missed: {said}", source, job))
        for state in SPELLS:
            self.add_spell(source, job, state, report["states"].get(state, 0))

    def add_spell(self, source: str, job: Json, state: str, said: float) -> None:
        least, most = job["seconds"][state]
        gpus = 1 if state == "down" else job["parameters"]["nodes"] * job["parameters"]["gpus"]
        slack = max(SLACK_SECONDS * gpus, SLACK_SHARE * least)
        if said > most + slack:
            self.tallies[state].false += 1
        elif said < least - slack:
            self.tallies[state].missed += 1
        else:
            self.tallies[state].found += least > slack
            return
        self.misses.append(Miss(state, f"{said} GPU-seconds for {least} to {most}", source, job))

    def add_findings(self, source: str, truth: Json, said: list[Json], at_present: bool) -> None:
        """said is the hub's list at present, or else all reports' findings, each with its run."""
        jobs = {job["run"]: job for job in truth["jobs"]}
        planted = [{**item, "run": None} for item in truth["findings"]] + [
            {**item, "run": job["run"]} for job in truth["jobs"] for item in job["findings"]]
        for item in planted:
            if not is_a_case(item, truth, at_present):
                continue
            if any(matches(item, other) for other in said):
                self.tallies[item["kind"]].found += 1
                continue
            self.tallies[item["kind"]].missed += 1
            self.misses.append(Miss(item["kind"], f"missed {place(item, truth)}", source,
                                    jobs.get(item["run"])))
        for item in said:
            job = jobs.get(item["run"])
            # What is true of part of a job's life is not known.
            if item["kind"] in OF_JOBS and job and not job["complete"]:
                continue
            if not is_borne_out(item, [other for other in planted if matches(other, item)]):
                self.tallies[item["kind"]].false += 1
                self.misses.append(Miss(
                    item["kind"], f"false {place(item, truth)}: {item['evidence']}", source, job))


def has_worked(job: Json, report: Json) -> bool:
    return report["elapsed"] > job["parameters"]["startup_s"]


def place(finding: Json, truth: Json) -> str:
    nodes = ",".join(finding.get("nodes") or [finding.get("node") or "the cluster"])
    start, end = (finding[key] - truth["start"] for key in ("start", "end"))
    return f"on {nodes}, {start} s to {end} s into the history"
