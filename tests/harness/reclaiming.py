"""A hub that reclaims, with written frames and stand-ins for Slurm's commands."""
import json
import threading
import time

from harness import frames
from harness.hub import Hub
from harness.process import wait_for

COMMAND = """#!/bin/sh
cd "${0%/*}"
case "${0##*/} $*" in
squeue*) exec /bin/cat jobs.json ;;
scancel*) echo "$*$SCANCEL_BATCH" >>calls; exec /bin/sh ./answer ;;
*adminlevel) echo Operator ;;
*config) echo 'PrivateData = none' ;;
*--json*) echo '{"jobs": [], "nodes": [], "partitions": []}' ;;
esac
"""
TIMES = {"warn_after": "60s", "warn_again_after": "61s", "cancel_after": "62s"}
IDLE, BUSY = {"gpu.util": 0}, {"gpu.util": 90}


def unhurried_interval():
    """Polls fall on multiples of the interval. With this one, none does for five minutes."""
    now = int(time.time())
    return next(f"{seconds}s" for seconds in range(600, 300, -1) if -now % seconds > 300)


class Site:
    """One node, n1, on which each job has a GPU to itself."""

    def __init__(self, folder, mailbox):
        self.hub, self.mailbox = Hub(folder), mailbox
        self.slurm = folder / "slurm"
        self.slurm.mkdir()
        for name in ("squeue", "scontrol", "sacct", "sacctmgr", "scancel"):
            (self.slurm / name).write_text(COMMAND)
            (self.slurm / name).chmod(0o755)
        (self.slurm / "calls").touch()
        (self.slurm / "answer").touch()
        self.began = self.fed = int(time.time()) // 10 * 10 - 200
        self.jobs, self.gpus, self.cpus = {}, [], b""
        self.stopping, self.feeder = threading.Event(), None

    def add(self, number, gpu=IDLE, **fields):
        self.jobs[number] = {
            "cluster": "test", "job_id": number, "name": "train", "user_id": 1001,
            "user_name": "alice", "account": "vision", "partition": "gpu", "qos": "normal",
            "job_state": "RUNNING", "nodes": "n1", "node_count": 1, "batch_flag": True,
            "submit_time": self.began, "start_time": self.began,
            "gres_detail": [f"gpu:1(IDX:{len(self.gpus)})"]}
        self.gpus.append(gpu)
        self.change(number, **fields)

    def change(self, number, **fields):
        self.jobs[number].update(fields)
        self.publish()

    def publish(self):
        (self.slurm / "draft").write_text(json.dumps({"jobs": list(self.jobs.values())}))
        (self.slurm / "draft").replace(self.slurm / "jobs.json")

    def end(self, *numbers):
        for number in numbers:
            self.change(number, job_state="CANCELLED", end_time=int(time.time()), gres_detail=[])

    def obey(self, count):
        """Ends the jobs of so many calls of scancel. As in Slurm, a job has ended when its call
        returns, provided that hold_scancel came first."""
        for index in range(count):
            name = self.calls(index + 1)[index].split()[-1]
            self.end(*(number for number, job in self.jobs.items() if name in (
                str(job.get("het_job_id", "" if "array_job_id" in job else number)),
                f"{job.get('array_job_id')}_{job.get('array_task_id')}")))
            (self.slurm / f"obeyed-{index + 1}").touch()
        return self.calls()

    def hold_scancel(self):
        (self.slurm / "answer").write_text(
            "until [ -e obeyed-$(/usr/bin/wc -l <calls) ]; do /bin/sleep 0.05; done")

    def feed(self):
        while not self.stopping.is_set():
            now = int(time.time())
            if now > self.fed:
                self.hub.push(*(frames.frame("n1", at, self.gpus, length=1, extra=self.cpus)
                                for at in range(self.fed, now)))
                self.fed = now
            self.stopping.wait(0.5)

    def start(self, mode="cancel", interval="1s", retention="forever", **reclaim):
        self.stop()
        self.hub.start(env={"PATH": self.slurm, "SCANCEL_BATCH": "true"},
                       slurm={"interval": interval, "timeout": "10s"}, mail=self.mailbox.settings,
                       alerts={"group_wait": "0s"},
                       diagnosis={"startup_max": "0s", "interactive_idle_after": "2m",
                                  "hung_after": "1m"},
                       retention={"jobs": retention}, reclaim={"mode": mode, **TIMES, **reclaim})
        self.stopping.clear()
        self.feeder = threading.Thread(target=self.feed)
        self.feeder.start()

    def stop_feeding(self):
        self.stopping.set()
        if self.feeder:
            self.feeder.join()

    def stop(self):
        self.stop_feeding()
        self.hub.stop()

    def calls(self, count=0):
        def lines():
            return (self.slurm / "calls").read_text().splitlines()
        wait_for(lambda: len(lines()) >= count, what="scancel")
        return lines()

    def story(self, job):
        return [item for item in reversed(self.hub.get("reclaims", limit=1000)["items"])
                if item["job"] == str(job)]

    def entry(self, job, outcome, reason=""):
        return wait_for(lambda: [item for item in self.story(job) if item["action"] == "cancel"
                                 and item["outcome"] == outcome
                                 and reason in (item["reason"] or "")],
                        what=f"{job}: {outcome} {reason}")[0]

    def mails(self, about, count=0):
        return self.mailbox.wait(count, lambda mail: f"job {about} " in mail["Subject"])
