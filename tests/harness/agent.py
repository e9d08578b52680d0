"""A real agent, with the stand-in for NVML (tests/fakes/nvml.c) in place of a driver."""
from harness.process import BUILD, Daemon, write_settings

HEALTHY = dict(name="Stand-in H100", util=0, mem_activity=0, mem_used=4, mem_total=81559, power=70,
               power_limit=700, temperature=31, sm_clock=345, sm_clock_max=1980, mem_clock=2619)

# In percent, and in MiB/s.
PROFILE = dict(engine_active=91, sm_active=82, sm_occupancy=33, tensor_active=54, dram_active=45,
               fp64_active=1, fp32_active=12, fp16_active=7, pcie_tx=100, pcie_rx=900,
               nvlink_tx=20000, nvlink_rx=30000)


class Driver:
    """The files that the stand-in answers from."""

    def __init__(self, folder, node, minors):
        self.folder = folder
        self.node = node
        self.minors = minors
        folder.mkdir(parents=True)
        folder.chmod(0o777)
        self.install("nvml")
        for index in range(len(minors)):
            self.set(index)

    def install(self, library, name="libnvidia-ml.so.1"):
        link = self.folder / name
        link.unlink(missing_ok=True)
        if library:
            link.symlink_to(BUILD / "tests" / f"{library}.so")

    def write(self, file, **values):
        draft = self.folder / "draft"
        draft.write_text("".join(f"{key}={value}\n" for key, value in values.items()))
        draft.replace(self.folder / file)

    def uuid(self, minor):
        return f"GPU-{self.node}-minor{minor}"

    def set(self, index, **values):
        minor = self.minors[index]
        self.write(f"gpu{index}", **{"uuid": self.uuid(minor), "minor": minor,
                                     "bus": 0x18 + index, **HEALTHY, **values})

    def set_slice(self, index, number, **values):
        """A MIG slice of a GPU that has mig=1."""
        self.write(f"slice{index * 10 + number}", **{
            "uuid": f"MIG-{self.node}-{index}-{number}", "name": "Stand-in MIG",
            "instance": 7 + number, "size": 1, "mem_used": 13, "mem_total": 9984, **values})

    def start_engine(self, name="libdcgm.so.4", **values):
        """Installs the stand-in for DCGM (tests/fakes/dcgm.c), and starts its engine."""
        self.install("dcgm", name)
        self.write("engine", **{"life": 1, **values})

    @property
    def calls(self):
        path = self.folder / "calls"
        return path.read_text().splitlines() if path.exists() else []

    @property
    def env(self):
        return {"LD_LIBRARY_PATH": self.folder, "FAKE_NVML_DIR": self.folder}


class Agent(Daemon):
    def __init__(self, folder, hub, node="gpu01", minors=(0, 1)):
        super().__init__(folder / f"{node}.log")
        self.hub = hub
        self.node = node
        self.spool = folder / f"{node}-spool"
        self.settings = folder / f"{node}.conf"
        self.driver = Driver(folder / f"{node}-driver", node, minors)

    def start(self, *flags, env=None, **settings):
        """One-second frames, to keep tests short."""
        write_settings(self.settings, {"agent": {
            "interval": "1s", "driver_deadline": "2s", "slurm_devices": "/nowhere/nvidia[0-7]",
            **settings}})
        self.launch([BUILD / "sweat-agent", "--hub", self.hub.url, "--node", self.node,
                     "--token-file", self.hub.data / "agent.token", "--spool", self.spool,
                     "--config", self.settings, *flags], **self.driver.env, **env or {})
        return self
