"""`sweat export`, read by real pandas and held against the input. The frames are simulated."""
import io
import re
import signal
import subprocess
import textwrap

import pandas
import pytest

from harness.frames import MIB, ended, frame, job, jobs
from harness.hub import Hub, hours_ago
from harness.process import BUILD, ROOT, environment, run, wait_for
from harness.relay import Relay

MANUAL = (ROOT / "man" / "sweat-export.1.scd").read_text()

# The hour crosses a midnight, where a slice of every period but the longest two ends.
T = hours_ago(30) // 86400 * 86400 - 1800
START, END = T + 125, T + 3000
GPUS = 10
TIMES = range(T, T + 3600, 10)


def util(node, index, at):
    """(mean, min, max, milliseconds covered), or None where nothing was read."""
    mean = 5 + (at // 10 * 7 + index * 13 + (node == "n2") * 31) % 900 / 10
    return None if (at // 10 + index) % 17 == 0 else (
        mean, mean - 5, mean + 2, 4000 if at % 70 == 0 else 10000)


def frame_at(node, at):
    readings = [util(node, index, at) for index in range(GPUS)]
    return frame(node, at, [{"gpu.power": 100 + index, **({"gpu.util": read} if read else {})}
                            for index, read in enumerate(readings)],
                 {"cpu.util": 0}, extra=jobs((7, {"job.mem_used": 3 * MIB})))


def expected(gpus, period=10, start=T, end=T + 3600):
    """From (time, node, gpu) to (value, min, max, covered)."""
    windows = {}
    for node, index in gpus:
        for at in TIMES:
            if start <= at and at + 10 <= end and util(node, index, at):
                windows.setdefault((at // period * period, node, str(index)), []).append(
                    util(node, index, at))
    return {key: (sum(row[0] * row[3] for row in rows) / sum(row[3] for row in rows),
                  min(row[1] for row in rows), max(row[2] for row in rows),
                  sum(row[3] for row in rows) / 1000) for key, rows in windows.items()}


EVERY_GPU = [(node, index) for node in ("n1", "n2") for index in range(GPUS)]
HELD = [("n1", 0), ("n2", 3)]
HOUR = ("--since", T, "--until", T + 3600)


def read(text):
    return pandas.read_csv(io.StringIO(text), dtype={"gpu": str, "uuid": str, "job": str})


def check_util(rows, wanted):
    rows = rows[rows["metric"] == "gpu.util"].set_index(["time", "node", "gpu"]).sort_index()
    assert list(rows.index) == sorted(wanted)
    assert abs(rows[["value", "min", "max", "covered"]].to_numpy()
               - [wanted[key] for key in sorted(wanted)]).max() < 0.011


def fill(hub):
    hub.push(*(frame_at(node, at) for node in ("n1", "n2") for at in TIMES))
    running = job(7, START, HELD)
    hub.poll(START + 1, running)
    hub.poll(END + 1, ended(running, END), job(8, 0, submit=END, state="PENDING"))
    hub.report(7, lambda report: report["gpu_seconds"] == 2 * (END - START))
    hub.wait_for_compaction()
    return hub


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("export")).start()
    yield fill(hub)
    hub.stop()


def test_a_job_through_the_manuals_example(filled, tmp_path, monkeypatch):
    result = filled.cli("export", "--job", 7, "-o", tmp_path / "4821.csv", who="alice")
    assert not result.stdout and "cpu.util: these are the whole node's" in result.stderr
    monkeypatch.chdir(tmp_path)
    made = {}
    exec(textwrap.dedent(re.search(r"^import pandas.*?(?=```)", MANUAL, re.M | re.S)[0]), made)
    wanted = expected(HELD, start=START, end=END)
    assert list(made["util"].columns) == [("n1", "0"), ("n2", "3")]
    assert {(at.timestamp(), *gpu): value for gpu, column in made["util"].items()
            for at, value in column.dropna().items()} == pytest.approx(
        {key: row[0] for key, row in wanted.items()})
    assert made["util"].isna().any().all()

    rows = read((tmp_path / "4821.csv").read_text())
    documented = re.findall(r"\w+", " ".join(re.findall(
        r"^\*.*", MANUAL.split("# COLUMNS")[1].split("\nA recording's figures")[0], re.M)))
    assert list(rows.columns) == documented == (
        "time node gpu uuid job run metric value unit min max period covered".split())
    check_util(rows, wanted)
    assert set(zip(rows["job"], rows["run"], rows["period"])) == {("7", f"test:7:{START}", 10)}
    others = rows[rows["metric"] != "gpu.util"].fillna("")
    assert others.groupby(["metric", "node", "uuid", "value", "unit"]).size().to_dict() == (
        dict.fromkeys([("gpu.power", "n1", "GPU-n1-0", 100, "W"), ("cpu.util", "n1", "", 0, "%"),
                       ("gpu.power", "n2", "GPU-n2-3", 103, "W"), ("cpu.util", "n2", "", 0, "%"),
                       ("job.mem_used", "n1", "", 3 * MIB, "bytes"),
                       ("job.mem_used", "n2", "", 3 * MIB, "bytes")], (END - START) // 10))


@pytest.mark.parametrize("period", [10, 60, 300, 3600, 86400])
def test_every_period_has_each_observation_once(filled, period):
    words = ("export", "--period", period, "-m", "gpu.util")
    rows = read(filled.cli(*words, *HOUR).stdout)
    check_util(rows, expected(EVERY_GPU, period))
    assert set(rows["period"]) == {period} and rows["job"].isna().all()
    check_util(read(filled.cli(*words, 7).stdout), expected(HELD, period, START, END))


def test_filters(filled):
    rows = read(filled.cli("export", "-w", "n2", "--gpu", "1,GPU-n2-4,n1:5", "--since", T + 15,
                           "--until", T + 61).stdout)
    assert set(rows["metric"]) == {"gpu.util", "gpu.power"}
    check_util(rows, expected([("n2", 1), ("n2", 4)], start=T + 10, end=T + 70))
    rows = read(filled.cli("export", *HOUR, "-m", "*.util", "-m", "gpu.util", "--gpu", 0).stdout)
    assert rows["metric"].value_counts().to_dict() == {
        "cpu.util": 720, "gpu.util": len(expected([("n1", 0), ("n2", 0)]))}
    for words in (("--until", START - 60), ("--since", END + 60)):
        result = filled.cli("export", 7, "--period", 3600, *words)
        assert read(result.stdout).empty and "no such samples" in result.stderr


def test_users_get_what_queries_give_them(filled):
    assert "no job 7 that you may see" in filled.cli("export", 7, who="bob", status=1).stderr
    result = filled.cli("export", *HOUR, who="bob", status=1)
    assert "their own jobs" in result.stderr and not result.stdout
    filled.cli("export", *HOUR, "--by", "cluster", "-w", "n1", who="bob", status=1)
    rows = read(filled.cli("export", *HOUR, "--by", "cluster", "-m", "gpu.power", who="bob").stdout)
    assert list(rows["time"]) == list(TIMES) and rows["node"].isna().all()
    assert set(zip(rows["value"], rows["covered"])) == {(2 * sum(range(100, 110)), 200)}


@pytest.mark.parametrize("words, status, cause", [
    (["-m", "gpu.utl"], 2, "did you mean 'gpu.util'"),
    (["-m", "job.*"], 2, "name one (--job ID)"),
    (["-m", ","], 2, "--metric is empty"),
    (["--job", ""], 2, "--job is empty"),
    (["--period", 30], 2, "not 10, 60, 300"),
    (["--since", "1h", "--until", "2h"], 2, "--since is later"),
    (["--by", "job"], 2, "needs a job"),
    (["--job", 7, "a.swf"], 2, "not for a recording"),
    (["-w", "nope"], 1, "no node nope"),
    (["--job", 8], 1, "has not started"),
    (["missing.swf"], 1, "missing.swf"),
    (["/etc/passwd"], 1, "recording"),
    ([7, "-o", "/nowhere/a.csv"], 1, "cannot write /nowhere/a.csv"),
    ([7, "-o", "/dev/full"], 1, "No space left"),
])
def test_refusals(filled, words, status, cause):
    result = filled.cli("export", *words, status=status)
    assert cause in result.stderr and not result.stdout


def start_export(hub, relay, *words, **streams):
    """Returns it once it waits for the request that the relay holds back."""
    process = subprocess.Popen(
        [BUILD / "sweat", "export", *map(str, words)], stderr=subprocess.PIPE, text=True,
        env=environment(SWEAT_HUB=relay.url, SWEAT_TOKEN=hub.token("exporter", "admin")), **streams)
    wait_for(lambda: relay.held)
    return process


@pytest.mark.parametrize("to_stdout", [False, True])
@pytest.mark.parametrize("status", [1, -signal.SIGTERM])
def test_a_failure_midway_leaves_nothing_that_looks_whole(filled, tmp_path, to_stdout, status):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with Relay(filled, "gpu.power") as relay, open(path, "w" if to_stdout else "r") as file:
        process = start_export(filled, relay, *HOUR, *([] if to_stdout else ["-o", path]),
                               stdout=file if to_stdout else None)
        assert max(each.stat().st_size for each in tmp_path.iterdir()) > 100000
        if status == 1:
            filled.cli("token", "rm", "exporter")
            del filled.tokens["exporter"]
            relay.let_go.set()
        else:
            process.terminate()
        errors = process.communicate(timeout=30)[1]
    assert process.returncode == status and ("token" in errors or status < 0), errors
    assert list(tmp_path.iterdir()) == [path]
    if to_stdout:
        with pytest.raises(pandas.errors.ParserError, match="EOF inside string"):
            pandas.read_csv(path)
    else:
        assert path.read_text() == "old"


def test_a_changing_hub_and_expiry(hub):
    fill(hub)
    with Relay(hub, "cursor") as relay:
        process = start_export(hub, relay, *HOUR, "-m", "gpu.util", "-o", hub.folder / "out.csv")
        hub.push(frame("a-new-node", T, [{"gpu.power": 1}] * 3))
        relay.let_go.set()
        process.communicate(timeout=30)
    check_util(read((hub.folder / "out.csv").read_text()), expected(EVERY_GPU))

    with Relay(hub, "detail") as relay:
        process = start_export(hub, relay, 7, "-m", "gpu.util", "-o", hub.folder / "out.csv")
        hub.poll(END + 500, job(7, END + 400, HELD, restarts=1))
        relay.let_go.set()
        process.communicate(timeout=30)
    check_util(read((hub.folder / "out.csv").read_text()), expected(HELD, 10, START, END))
    first_run = f"test:7:{START}"
    assert f"left out: --job {first_run}" in hub.cli("export", 7, "-m", "gpu.util").stderr

    hub.restart(retention={"10s": "1h"})
    wait_for(lambda: hub.series("gpu.util", job=first_run, period=10) == [{}, {}], what="expiry")
    result = hub.cli("export", first_run, "-m", "gpu.util")
    assert re.search(r"10 s data has expired before .* UTC, so the period is 60 s", result.stderr)
    check_util(read(result.stdout), expected(HELD, 60, START, END))
    assert "have expired" in hub.cli("export", first_run, "--period", 10, status=1).stderr
    assert "the export starts there" in hub.cli("export", "--since", T, "--period", 10).stderr


def test_recordings_need_no_hub(tmp_path):
    paths = [tmp_path / "a.swf", tmp_path / "b.swf"]
    paths[0].write_bytes(b"".join(frame_at(node, at) for at in TIMES[:33] for node in ("n1", "n2")))
    paths[1].write_bytes(b"".join(frame_at("n1", at) for at in TIMES[33:91])[:-5])

    def export(*words, status=0):
        return run([BUILD / "sweat", "export", *words], status)
    result = export(*paths, "-w", "n1", "--gpu", "0,n1:2", "-m", "*")
    assert "b.swf is cut off" in result.stderr
    rows = read(result.stdout)
    check_util(rows, expected([("n1", 0), ("n1", 2)], end=T + 900))
    assert rows.groupby("job")["metric"].unique().to_dict() == {"7": ["job.mem_used"]}
    check_util(read(export(*paths, "-w", "n1", "--period", "5m", "--since", T + 310).stdout),
               expected(EVERY_GPU[:GPUS], 300, T + 300, T + 900))
    assert "would replace" in export(paths[0], "-o", paths[0], status=2).stderr

    paths[0].write_bytes(frame("n1", T + 59.5, host={"cpu.util": 40}, length=2))
    assert export(paths[0]).stdout.splitlines()[1:] == [
        f"{T + 59.5},n1,,,,,cpu.util,40,%,40,40,2,2"]
    (tmp_path / "link.csv").symlink_to(paths[1])
    export(paths[0], "--period", 60, "-o", tmp_path / "link.csv")
    assert paths[1].read_text().splitlines()[1:] == [f"{T},n1,,,,,cpu.util,40,%,40,40,60,0.5",
                                                     f"{T + 60},n1,,,,,cpu.util,40,%,40,40,60,1.5"]


def test_what_sweat_run_records(machine, tmp_path):
    path = tmp_path / "run.swf"
    machine.driver.set(1, util=37)
    machine.run("run", "--sysroot", machine.root, "-o", path, "--", "sleep", 2,
                CUDA_VISIBLE_DEVICES=1, SLURM_JOB_ID=4821, SLURM_STEP_ID=0)
    rows = read(machine.run("export", path, "-m", "gpu.util").stdout)
    assert set(zip(rows["job"], rows["uuid"], rows["value"])) == {
        ("4821", "GPU-desk-minor1", 37)}
    assert rows["covered"].sum() >= 1
