#!/usr/bin/python3
"""Measures the hub's CPU time for the ready-made alerts on simulated clusters: live on a large one,
and replayed over a week of a small one. A count of 0 leaves that part out."""
import subprocess

from hub import BenchError, Hub, wait_for
from runner import folder, parse, run
from usage import cpu_during, cpu_s

# A large cluster has a round this often.
ROUND_S = 8

# Whole numbers of rounds and of the agents' windows.
WATCH_S = 80


def rule_names(hub: Hub) -> list[str]:
    return [rule["name"] for rule in hub.items("alerts/rules")]


def measure_rounds(hub: Hub, nodes: int) -> None:
    log = hub.folder / "sim.log"
    with open(log, "w") as file:
        sim = subprocess.Popen(hub.simulator("--nodes", str(nodes), "--gpus", "8", "--scenario",
                                             "jobs", "--history", "10m", "--live"),
                               env=hub.env, stderr=file)
    try:
        wait_for("the history", lambda: log.read_text(), 900)
        if "of simulated history" not in log.read_text():
            raise BenchError(log.read_text().strip())
        hub.settle()
        bare = cpu_during(hub.process.pid, WATCH_S)
        for name in rule_names(hub):
            hub.call("POST", f"alerts/attachments/{name}", {"target": "cluster"})
        watched = cpu_during(hub.process.pid, WATCH_S)
        jobs = len(hub.items("jobs", state="running", limit=1000))
    finally:
        sim.terminate()
        sim.wait()
    print(f"{nodes} nodes of 8 GPUs, {jobs} running jobs: {100 * bare / WATCH_S:.1f}% of a core "
          f"without rules, {100 * watched / WATCH_S:.1f}% with them; the difference is "
          f"{(watched - bare) / WATCH_S * ROUND_S:.2f} s in {ROUND_S} s", flush=True)


def measure_replays(hub: Hub, nodes: int) -> None:
    hub.simulate("--nodes", str(nodes), "--history", "7d")
    hub.settle()
    for name in rule_names(hub):
        if name == "store-nearly-full":
            continue
        before = cpu_s(hub.process.pid)
        replay = hub.call("GET", f"alerts/replays/{name}")
        cost = cpu_s(hub.process.pid) - before
        print(f"{name}: {cost:.2f} s for {nodes} nodes of 4 GPUs, "
              f"{(replay['until'] - replay['since']) / 86400:.1f} days and "
              f"{replay['alert_count']} alerts", flush=True)


def main() -> None:
    flags = parse(__doc__, live_nodes=1000, replay_nodes=12)
    for measure, nodes, poll in ((measure_rounds, flags.live_nodes, "10s"),
                                 (measure_replays, flags.replay_nodes, "60s")):
        if nodes:
            with folder() as home, Hub(flags.build.resolve(), home, poll) as hub:
                measure(hub, nodes)


if __name__ == "__main__":
    run(main)
