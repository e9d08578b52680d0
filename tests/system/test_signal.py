"""sweat signal, against the stand-ins for NVML and DCGM."""
import csv
import json
import os
import signal
import statistics
import subprocess

import pytest
import yaml

from harness.agent import PROFILE, Driver
from harness.process import BUILD, ROOT, SANITIZER_REPORT, environment, write_settings

BUSY = dict(PROFILE, util=97, mem_activity=7, power=612.5, energy=123456.5, temperature=70,
            sm_clock=1755, reasons=4, pstate=0, power_min=200, power_max=700)
SLACK = dict(BUSY, util=13, power=100, temperature=41, reasons=1, pstate=8, sm_active=20)
RATE = "DCGM::FIELD_UPDATE_RATE board 0"
LIMIT = "GPU_POWER_LIMIT_CONTROL"


class Machine:
    """Two GPUs with no GPM, no DCGM, and a user with an empty home."""

    def __init__(self, folder):
        self.folder = folder
        self.driver = Driver(folder / "driver", "n1", (1, 0))
        self.set_both()
        self.hide("libdcgm.so.4", "libdcgm.so.3")
        self.env = dict(self.driver.env, HOME=folder / "home",
                        SWEAT_DCGM_ADDRESS=folder / "engine.socket")
        self.state = folder / "home/.local/state/sweat"
        self.sessions = []

    def set_both(self, **values):
        self.driver.set(0, **{**BUSY, **values})
        self.driver.set(1, **{**SLACK, **values})

    def hide(self, *libraries):
        """An empty file does not load, and keeps a real library from being found."""
        for name in libraries:
            self.driver.install(None, name)
            (self.driver.folder / name).touch()

    def run(self, line, status=0, stdin="", **env):
        result = subprocess.run([BUILD / "sweat", "signal", *line.split()], input=stdin.encode(),
                                env=environment(**{**self.env, **env}), capture_output=True,
                                cwd=self.folder, timeout=60)
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        assert not SANITIZER_REPORT.search(result.stderr), result.stderr
        assert result.returncode == status, result.stderr
        return result

    def read(self, request, **env):
        return self.run(f"read {request}", **env).stdout.removesuffix("\n")

    def refusal(self, line, status=1, **more):
        result = self.run(line, status, **more)
        assert result.stdout == ""
        return result.stderr

    def start(self, requests, flags="-p 0.05"):
        """A session that has printed its header."""
        session = subprocess.Popen([BUILD / "sweat", "signal", "session", *flags.split()],
                                   env=environment(**self.env), cwd=self.folder, text=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, start_new_session=True)
        self.sessions.append(session)
        session.stdin.write(requests)
        session.stdin.close()
        assert session.stdout.readline().startswith('"'), session.stderr.read()
        return session

    @property
    def watches(self):
        return [call for call in self.driver.calls if call.startswith("dcgmWatchFields")]


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    for session in machine.sessions:
        session.kill()
        session.wait()


def rows_until(session, wanted):
    """The rows before the wanted one."""
    rows = []
    while (row := session.stdout.readline().strip()) != wanted:
        rows.append(row)
        assert row and len(rows) < 400, rows
    return rows


def finish(session, status=0):
    messages = session.stderr.read()
    assert session.wait(20) == status and not SANITIZER_REPORT.search(messages), messages
    return messages


def test_list_and_info_need_no_driver(machine):
    machine.hide("libnvidia-ml.so.1")
    signals = {item["name"]: item for item in json.loads(machine.run("list --json").stdout)}
    assert signals["GPU_CORE_ACTIVITY"]["alias_of"] == "DCGM::SM_ACTIVE"
    assert signals["GPU_UNCORE_ACTIVITY"]["alias_of"] == "DCGM::DRAM_ACTIVE"
    rows = csv.DictReader(machine.run("list --csv").stdout.splitlines())
    assert [row["name"] for row in rows] == list(signals)
    assert "DCGM::MAX_SAMPLES board expect_same count integer yes -".split() in [
        line.split() for line in machine.run("list").stdout.splitlines()]
    assert json.loads(machine.run("info GPU_POWER --json").stdout) == signals["GPU_POWER"]
    assert "0 is no limit" in machine.run("info DCGM::MAX_SAMPLES").stdout
    assert machine.run("info").stdout.count("Aggregation") == len(signals)
    assert machine.run("list --domains --csv").stdout == "domain,count\nboard,1\ngpu,\n"
    assert "no NVIDIA driver" in machine.refusal("read GPU_POWER board 0")
    assert machine.read(RATE) == "0.1"


def test_the_manual_has_the_signals(machine):
    signals = json.loads(machine.run("list --json").stdout)
    aliases = {item["alias_of"]: f"`{item['name']}`" for item in signals}
    table = "".join(
        "| `{name}` | {0} | {domain} | {aggregation} | {unit} | {1} |\n".format(
            aliases.get(item["name"], ""), "yes" if item["control"] else "", **item)
        for item in signals if not item["alias_of"])
    assert f"|---|\n{table}\n" in (ROOT / "docs" / "signals.md").read_text(), table


def test_values_are_in_geopms_units_and_aggregate_to_the_board(machine):
    expected = {
        "GPU_UTILIZATION": "0.97,0.13,0.55",
        "NVML::GPU_UNCORE_UTILIZATION": "0.07,0.07,0.07",
        "GPU_POWER": "612.5,100,712.5",
        LIMIT: "700,700,1400",
        "GPU_ENERGY": "123456.5,123456.5,246913",
        "GPU_TEMPERATURE": "70,41,55.5",
        "GPU_CORE_FREQUENCY_STATUS": "1755000000,1755000000,1755000000",
        "GPU_CORE_FREQUENCY_MAX_AVAIL": "1980000000,1980000000,1980000000",
        "NVML::GPU_UNCORE_FREQUENCY_STATUS": "2619000000,2619000000,2619000000",
        "NVML::GPU_CORE_THROTTLE_REASONS": "4,1,5",
        "NVML::GPU_PERFORMANCE_STATE": "0,8,nan",
        "NVML::GPU_PCIE_RX_THROUGHPUT": f"{900 << 20},{900 << 20},{1800 << 20}",
        "NVML::GPU_PCIE_TX_THROUGHPUT": f"{100 << 20},{100 << 20},{200 << 20}",
    }
    machine.driver.start_engine()
    result = machine.run("session -n", stdin="".join(
        f"{name} gpu *\n{name} board 0\n" for name in expected))
    assert result.stdout == ",".join(expected.values()) + "\n"
    assert "GPU 0 has 0, and GPU 1 has 8" in result.stderr
    # Each GPU is asked once for each direction, and DCGM is left alone.
    assert machine.driver.calls == ["nvmlDeviceGetPcieThroughput"] * 4
    assert machine.read("NVML::GPU_POWER gpu 1") == "100"
    assert json.loads(machine.run("list --domains --json").stdout)[1]["count"] == 2


@pytest.mark.parametrize("name, values, cause", [
    ("GPU_POWER", dict(fault=15), "lost"),
    ("GPU_POWER", dict(fault=4), "no permission"),
    ("GPU_POWER", dict(power=4294967.295), "cannot be right"),
    ("GPU_UTILIZATION", dict(util=-1), "does not support"),
    ("GPU_UTILIZATION", dict(util=255), "cannot be right"),
    ("GPU_ENERGY", dict(energy=1e20), "cannot be right"),
    ("NVML::GPU_PERFORMANCE_STATE", dict(pstate=32), "cannot be right"),
])
def test_one_unreadable_gpu_leaves_the_board_unknown(machine, name, values, cause):
    machine.driver.set(1, **{**BUSY, **values})
    for place in ("gpu 1", "board 0"):
        message = machine.refusal(f"read {name} {place}")
        assert "GPU 1" in message and cause in message
    row = machine.run("session -n", stdin=f"{name} gpu *\n{name} board 0").stdout
    assert row == machine.read(f"{name} gpu 0") + ",nan,nan\n"


def test_a_board_with_no_gpu_has_no_sum(machine):
    (machine.driver.folder / "gpu0").unlink()
    assert "no GPU" in machine.refusal("read GPU_POWER board 0")
    assert "no GPU" in machine.refusal("session", stdin="GPU_POWER gpu *")
    machine.driver.write("driver", fault=18)
    assert "version mismatch" in machine.refusal("read GPU_POWER board 0")


def test_bad_requests_name_their_cause(machine):
    for line, cause in {
        "read GPU_POWER": "DOMAIN is missing",
        "read GPU_POWER gpu 0 1": "unexpected argument '1'",
        "read sm_active gpu 0": "did you mean DCGM::SM_ACTIVE",
        "info CPU_POWER": "no signal is named 'CPU_POWER'",
        "read GPU_POWER package 0": "'package' is not a domain",
        "read GPU_POWER gpu 0.5": "'0.5' is not an index",
        "read GPU_POWER gpu *": "only a session",
        "read GPU_POWER board 1": "no board 1",
        "read DCGM::MAX_SAMPLES gpu 0": "belongs to the board",
        "write GPU_POWER gpu 0 100": "not a control",
        f"write {RATE} 0,5": "'0,5' is not a value",
        f"write {RATE} nan": "'nan' is not a value",
        f"write {RATE} 0": "seconds from 0.001 to 3600",
        "write DCGM::MAX_SAMPLES board 0 1.5": "a whole number",
        "write DCGM::MAX_SAMPLES board 0 -- -1": "a whole number",
        "write DCGM::MAX_SAMPLES board 0 -1.5": "not -1.5",
        "session -p 0": "--period",
        "session -t soon": "--time",
        "session --pid 0": "--pid",
        "session -d .": "--delimiter",
        "session -o a -r a": "cannot both",
        "session": "no request",
    }.items():
        assert cause in machine.refusal(line, 2), line
    assert "the last is GPU 1" in machine.refusal("read GPU_POWER gpu 2")
    assert not machine.state.exists()


@pytest.mark.parametrize("library", ["libdcgm.so.4", "libdcgm.so.3"])
def test_activity_comes_from_dcgm_joined_by_uuid(machine, library):
    machine.set_both(gpm=0)
    machine.driver.start_engine(library, slow_start=1)
    assert machine.read("GPU_CORE_ACTIVITY gpu 1", SWEAT_DCGM_ADDRESS="") == "0.2"
    assert machine.driver.calls == ["dcgmConnect 127.0.0.1 0", "dcgmWatchFields 100000 1 100",
                                    "dcgmUnwatchFields", "dcgmDisconnect"]
    assert [path.name for path in machine.driver.folder.glob("grouped*")] == ["grouped1"]
    assert machine.run("session -n", stdin="DCGM::SM_ACTIVE board 0\nDCGM::SM_OCCUPANCY gpu 0\n"
                       "GPU_UNCORE_ACTIVITY gpu 0").stdout == "0.51,0.33,0.45\n"
    assert f"dcgmConnect {machine.folder}/engine.socket 1" in machine.driver.calls


@pytest.mark.parametrize("engine", [None, dict(life=-1, fault=-21), dict(watch=-33),
                                    dict(unlisted=1)])
def test_activity_comes_from_the_driver_where_dcgm_cannot_give_it(machine, engine):
    machine.set_both(gpm=0)
    if engine:
        machine.driver.start_engine(**engine)
    result = machine.run("session -n -p 0.05 -t 0.2", stdin="DCGM::SM_ACTIVE gpu *")
    assert (result.stdout, result.stderr) == ("0.82,0.2\n" * 5, "")
    assert machine.read("GPU_UNCORE_ACTIVITY board 0") == "0.45"
    assert "nvmlGpmMetricsGet refused" not in machine.driver.calls


def test_with_neither_source_the_remedy_is_named(machine):
    assert "install NVIDIA's DCGM" in machine.refusal("read DCGM::SM_ACTIVE gpu 0")
    machine.driver.start_engine(fault=-21)
    (machine.folder / "old.csv").write_text("kept")
    assert "start the nvidia-dcgm service" in machine.refusal(
        "session -t 1h -o old.csv", stdin="TIME board 0\nDCGM::SM_ACTIVE gpu *")
    assert (machine.folder / "old.csv").read_text() == "kept"


def test_a_blank_is_no_value(machine):
    machine.driver.start_engine(paused=1)
    assert "no fresh value" in machine.refusal("read DCGM::SM_ACTIVE gpu 0")


def test_a_session_outlives_the_engine_and_repeats_no_stale_value(machine):
    machine.run(f"write {RATE} 0.05")
    machine.driver.start_engine()
    session = machine.start("DCGM::SM_ACTIVE gpu 0\nGPU_POWER gpu 0")
    assert rows_until(session, "0.82,612.5") == []
    machine.driver.write("engine", life=2)
    assert set(rows_until(session, "nan,612.5")) <= {"0.82,612.5"}
    machine.set_both(sm_active=60)
    assert set(rows_until(session, "0.6,612.5")) <= {"nan,612.5"}
    assert machine.watches == ["dcgmWatchFields 50000 1 100"] * 2
    machine.driver.write("engine", life=2, frozen=(machine.driver.folder / "gpu0").stat().st_mtime)
    assert len(rows_until(session, "nan,612.5")) < 20
    session.terminate()
    messages = finish(session)
    assert messages.count("does not answer") == 1 and "working again" in messages


def test_dcgm_controls_outlast_the_command_and_reach_the_watch(machine):
    controls = {RATE: "0.25", "DCGM::MAX_STORAGE_TIME board 0": "30",
                "DCGM::MAX_SAMPLES board 0": "0"}
    machine.driver.start_engine()
    for request, value in controls.items():
        assert machine.run(f"write {request} {value}").stdout == ""
        assert machine.read(request) == value
    assert machine.read("DCGM::SM_ACTIVE gpu 0") == "0.82"
    assert machine.watches == ["dcgmWatchFields 250000 30 0"]
    assert machine.read(RATE, XDG_STATE_HOME=machine.folder / "elsewhere") == "0.1"
    for request in controls:
        machine.run(f"write {request} default")
    assert [machine.read(request) for request in controls] == ["0.1", "1", "100"]
    assert list(machine.state.iterdir()) == []


def test_a_home_that_cannot_be_entered_holds_no_control(machine):
    (machine.folder / "home").mkdir(0)
    # Root too is bound by a folder's mode once it has given up these two.
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    assert subprocess.check_output([*prefix, BUILD / "sweat", "signal", "read", *RATE.split()],
                                   env=environment(**machine.env)) == b"0.1\n"


def test_a_card_in_mig_mode_is_named_as_that(machine):
    machine.driver.set(0, mig=1)
    assert "GPU 0 is in MIG mode" in machine.refusal("read DCGM::SM_ACTIVE gpu 0")


def test_a_control_that_cannot_be_kept_fails(machine):
    assert "neither XDG_STATE_HOME nor HOME" in machine.refusal(f"write {RATE} 2", HOME="")
    (machine.folder / "home").touch()
    assert "Not a directory" in machine.refusal(f"write {RATE} 2")
    assert machine.read(RATE) == "0.1"


@pytest.mark.parametrize("text", ["", "0,5", "0\n", "nan\n", "1\n2\n", "1\0", "1" + " " * 99 + "x"])
def test_a_broken_control_file_is_named_and_a_write_mends_it(machine, text):
    machine.driver.start_engine()
    machine.state.mkdir(parents=True)
    path = machine.state / "dcgm_field_update_rate"
    path.write_text(text)
    assert str(path) in machine.refusal(f"read {RATE}")
    assert str(path) in machine.refusal("read DCGM::SM_ACTIVE gpu 0")
    assert machine.read("GPU_POWER gpu 1") == "100"
    machine.run(f"write {RATE} 2")
    assert machine.read(RATE) == "2"


def test_the_power_limit_goes_to_the_driver_for_all_gpus_or_none(machine):
    def limits():
        return machine.run("session -n", stdin=f"{LIMIT} gpu *").stdout.strip()
    machine.run(f"write {LIMIT} gpu 1 350.5")
    assert limits() == "700,350.5"
    assert "from 200 to 700 watts, not 701" in machine.refusal(f"write {LIMIT} gpu 0 701", 2)
    machine.run(f"write {LIMIT} board 0 800")
    assert limits() == "400,400" and machine.read(f"{LIMIT} board 0") == "800"
    machine.driver.set(1, **SLACK, set_power=4)
    assert "only root" in machine.refusal(f"write {LIMIT} board 0 1200")
    assert limits() == "400,400"
    machine.run(f"write {LIMIT} gpu 0 default")
    assert limits() == "700,400" and not machine.state.exists()


def test_a_session_reads_requests_as_people_save_them(machine):
    text = "\ufeff# watts\r\n\r\n GPU_POWER\tgpu  * # all\r\nNVML::GPU_POWER board *\rGPU_POWER * 1"
    assert machine.run("session -d ;", stdin=text).stdout == (
        '"GPU_POWER-gpu-0";"GPU_POWER-gpu-1";"NVML::GPU_POWER";"GPU_POWER-gpu-1"\n'
        "612.5;100;712.5;100\n")
    for text, cause in {"TIME board 0\r\n\r\nGPU_POWER,gpu,0": "line 3: 'GPU_POWER,gpu,0' is not",
                        "#\nTIME gpu 0": "line 2: TIME belongs to the board",
                        "T\0I\0M\0E\0": "UTF-16", "#" * (2 << 20): "1 MiB"}.items():
        assert cause in machine.refusal("session", 2, stdin=text)


def test_a_session_counts_both_ends_and_does_not_drift(machine):
    # Each row takes 40 ms to read. Any one may be late on a busy machine, but not all of the last.
    rows = machine.run("session -n -p 0.1 -t 1.2",
                       stdin="TIME board 0\nNVML::GPU_PCIE_RX_THROUGHPUT board 0").stdout.split()
    lags = [float(row.split(",")[0]) - 0.1 * number for number, row in enumerate(rows)]
    assert len(rows) == 13 and abs(min(lags[-5:]) - min(lags[1:6])) < 0.1


def test_a_session_that_was_stopped_leaves_out_what_it_missed(machine):
    session = machine.start("TIME board 0", "-p 0.1 -t 1.5")
    # The pace is set once the first row has been read.
    assert session.stdout.readline() and session.stdout.readline()
    session.send_signal(signal.SIGSTOP)
    with pytest.raises(subprocess.TimeoutExpired):
        session.wait(1.3)
    session.send_signal(signal.SIGCONT)
    assert len(session.stdout.readlines()) < 14 and "fallen behind" in finish(session)


def test_a_session_ends_with_its_process(machine):
    program = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    session = machine.start("GPU_POWER gpu 1", f"--pid {program.pid} -p 1h")
    program.stdin.close()
    assert finish(session) == "" and session.stdout.read() == "100\n"
    program.wait()
    assert "no process" in machine.refusal(f"session --pid {program.pid}", stdin="TIME board 0")


def test_an_interrupted_session_reports_on_the_values_that_it_had(machine):
    machine.driver.set(1, energy=-1)
    session = machine.start("GPU_POWER gpu 0\nGPU_ENERGY gpu *\nGPU_POWER gpu 0",
                            "-p 0.02 -r r.yaml")
    rows = [session.stdout.readline()]
    for power, row in ((-1, "nan,123456.5,nan,nan"), (300, "300,123456.5,nan,300")):
        machine.driver.set(0, **{**BUSY, "power": power})
        rows += rows_until(session, row) + [row]
    os.killpg(session.pid, signal.SIGINT)
    finish(session)
    rows += session.stdout.readlines()
    known = [float(row.split(",")[0]) for row in rows if not row.startswith("nan")]
    report = yaml.safe_load((machine.folder / "r.yaml").read_text())
    assert report["sample-count"] == len(rows) > len(known)
    assert report["sample-time-total"] == pytest.approx(
        report["sample-period-mean"] * (len(rows) - 1))
    assert report["metrics"]["GPU_POWER-gpu-0"] == pytest.approx(dict(
        count=len(known), first=612.5, last=300, min=300, max=612.5, mean=statistics.mean(known),
        std=statistics.stdev(known)))
    assert report["metrics"]["GPU_ENERGY-gpu-1"] == dict(
        dict.fromkeys(["first", "last", "min", "max", "mean", "std"]), count=0)


def test_a_session_writes_to_a_file_or_says_why_not(machine):
    assert machine.run("session -o t.csv", stdin="GPU_POWER gpu 1").stdout == ""
    assert (machine.folder / "t.csv").read_text() == '"GPU_POWER-gpu-1"\n100\n'
    for flags, cause in {"-p 1 -o /dev/full": "No space", "-r no/r.yaml": "No such file"}.items():
        assert cause in machine.refusal(f"session {flags}", stdin="TIME board 0")


def test_a_driver_that_hangs_or_crashes_ends_the_command(machine):
    write_settings(machine.folder / "conf", {"agent": {"driver_deadline": "1s"}})
    session = machine.start("GPU_POWER gpu *", "-p 0.05 -r r.yaml --config conf")
    machine.driver.set(1, fault="hang")
    assert "has not answered for 1s" in finish(session, 1)
    assert "mean: 612.5" in (machine.folder / "r.yaml").read_text()
    assert machine.read("GPU_POWER gpu 0") == "612.5"
    machine.driver.set(1, fault="crash")
    assert "has died" in machine.refusal("read GPU_POWER gpu 1")
