"""A real Slurm cluster (tests/lab/slurm-lab) with a hub and agents in it. All use MUNGE."""
import json
import shutil
import tempfile
from pathlib import Path

from harness.agent import Driver
from harness.hub import query_store
from harness.process import BUILD, ROOT, Daemon, run, wait_for, write_settings

LAB = ROOT / "tests" / "lab" / "slurm-lab"

# The minor number at each of NVML's indices. So /dev/nvidia0 is NVML's GPU 2.
MINORS = (3, 1, 0, 2)


def shows(report, util):
    """Whether its GPU shows a steady load, which may have begun a second or two into the job."""
    gpu, = report["gpus"]
    return gpu["util_max"] == util and 0.75 * util <= gpu["util_mean"] <= util


class Lab:
    def __init__(self):
        # Users must be able to reach it, and sockets' paths are short.
        self.home = Path(tempfile.mkdtemp(prefix="sweat", dir="/tmp"))
        self.home.chmod(0o755)
        self.folder = self.home / "lab"
        self.prefix = "t" + self.home.name[-5:].replace("_", "x") + "-"
        self.nodes = [f"{self.prefix}gpu0{number}" for number in (1, 2, 3)]
        self.hub = Daemon(self.home / "hub.log")
        self.agents = {node: Daemon(self.home / f"{node}.log") for node in self.nodes}
        self.drivers = {node: Driver(self.home / node, node, MINORS) for node in self.nodes}
        self.settings = self.home / "sweat.conf"
        for program in ("sweat", "sweat-hub", "sweat-agent"):
            shutil.copy(BUILD / program, self.home)
        shutil.copy(ROOT / "tests" / "lab" / "gpu-job", self.home)

    def up(self, slurm_conf=""):
        run([LAB, "up", self.folder], SLURM_LAB_PREFIX=self.prefix, SLURM_LAB_CONF=slurm_conf)

    def down(self):
        try:
            for daemon in (*self.agents.values(), self.hub):
                daemon.stop()
        finally:
            for daemon in (*self.agents.values(), self.hub):
                if daemon.process:
                    daemon.kill()
            run([LAB, "down", self.folder], status=None)
            shutil.rmtree(self.home)

    def inside(self, user, *argv):
        return [LAB, "exec", self.folder, *(["-u", user] if user else []), *argv]

    def run(self, *argv, user=None, status=0, **env):
        return run(self.inside(user, *argv), status, **env)

    def configure(self, **sections):
        write_settings(self.settings, sections)

    def start_hub(self, *flags, user=None):
        data = self.folder / "home" / user / "data" if user else self.home / "data"
        self.hub.launch(self.inside(user, self.home / "sweat-hub", "--data", data, *flags),
                        SWEAT_CONFIG=self.settings)
        self.hub.wait_for_log("listening on")

    def start_agents(self):
        for node, agent in self.agents.items():
            agent.launch(self.inside(None, self.home / "sweat-agent", "--node", node,
                                     "--spool", self.home / f"{node}-spool"),
                         SWEAT_CONFIG=self.settings, **self.drivers[node].env)

        def mapped():
            return sum(gpu["uuid"] is not None and gpu["slurm_index"] is not None
                       for node in self.json("nodes") for gpu in node["gpus"]) == 12
        wait_for(mapped, what="every agent's GPUs")

    def sweat(self, *words, user=None, status=0, **env):
        return self.run(self.home / "sweat", *words, user=user, status=status,
                        SWEAT_CONFIG=self.settings, **env)

    def json(self, *words, user=None):
        return json.loads(self.sweat(*words, "--json", user=user).stdout)

    def report(self, job, until, user=None, timeout=60):
        seen = []

        def ready():
            result = self.sweat("job", job, "--json", user=user, status=None)
            seen[:] = [result.stdout or result.stderr]
            return result.returncode == 0 and until(json.loads(result.stdout))
        try:
            wait_for(ready, timeout)
        except AssertionError as error:
            raise AssertionError(seen) from error
        return json.loads(seen[0])

    def sbatch(self, *flags, user="alice", script):
        """$JOB in the script is tests/lab/gpu-job."""
        return self.run("sbatch", "--parsable", "-D", self.folder / "home" / user, *flags,
                        "--wrap", script, user=user, JOB=self.home / "gpu-job",
                        DRIVERS=self.home, DEVICES=self.folder / "dev").stdout.strip()

    def devices_of(self, job):
        """The UUIDs of the devices that the job itself found it could open."""
        return {self.drivers[node].uuid(int(path.name.split(".")[2]))
                for node in self.nodes for path in (self.home / node).glob(f"opened.{job}.*")}

    def history_read_until(self):
        return query_store(self.home / "data", "SELECT value FROM meta WHERE key = 'history_ms'")

    def control(self, verb, daemon):
        run([LAB, verb, self.folder, daemon])
