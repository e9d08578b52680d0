"""`sweat stat`: its styles, collectl's flags, and recordings. The GPUs are stand-ins."""
import csv
import gzip
import json
import os
import signal
import subprocess
import time

import pytest

from harness import frames
from harness.agent import PROFILE
from harness.process import BUILD, environment, lines_on_terminal, run, wait_for

T = 1767225600


@pytest.fixture
def desk(machine):
    """On this machine's own /proc, with one GPU at work."""
    machine.driver.set(0, util=90, mem_activity=40, fan=50, temperature=70, mem_used=40780, gpm=0,
                       **PROFILE)
    machine.driver.set(1, util=10, mem_activity=0, fan=30, temperature=40, mem_used=0)
    machine.stat = lambda *flags, **rest: machine.run("stat", *flags, **rest)
    machine.live = lambda *flags: machine.stat("-i0.4", *flags).stdout
    return machine


def table(text):
    """The rows under the last heading, by its names."""
    lines = text.splitlines()
    at = max(number for number, line in enumerate(lines) if line.startswith("#"))
    return [dict(zip(lines[at][1:].split(), line.split(), strict=True)) for line in lines[at + 1:]]


def test_brief_is_one_line_with_the_gpus_averaged(desk):
    text = desk.live("-c2")
    assert [title.strip("-") for title in text.splitlines()[0][2:-1].split("><")] == [
        "CPU", "DISK", "NETWORK", "GPU"]
    assert [[row[name] for name in ("Temp", "Fan%", "Gpu%", "Mem%", "Full%")]
            for row in table(text)] == [["55", "40", "50", "20", "25"]] * 2
    assert len({len(line.rstrip(">")) for line in text.splitlines()}) == 1


def test_a_narrow_terminal_gets_fewer_of_the_hosts_columns(desk):
    stat, path = [BUILD / "sweat", "stat"], desk.folder / "recording"
    lines = lines_on_terminal([*stat, "-i0.3", "-c1", "-oT", "-f", path], 80, **desk.driver.env)
    assert max(map(len, lines)) <= 80 and {"cpu", "KBIn", "Full%"} <= set(lines[1].split())
    assert lines_on_terminal([*stat, "-p", path], 80) == lines
    assert "ctxsw" in lines_on_terminal([*stat, "-p", path], 132)[1]
    assert len(desk.stat("-p", path, "--all", "--brief").stdout.splitlines()) == 3


def test_verbose_and_detail(desk):
    text = desk.live("-c2", "--verbose", "-scg")
    assert text.count("### RECORD") == text.count("# CPU SUMMARY") == 2
    assert table(text)[0]["Watts"] == "70"
    rows = table(desk.live("-c2", "--detail", "-sg", "-oT"))
    assert [(row["GPU"], row["Gpu%"], row["SM%"]) for row in rows[2:]] == [
        ("0", "90", "82"), ("1", "10", "-")]
    assert len(table(desk.live("-c1", "-sC"))) == os.cpu_count()


@pytest.mark.parametrize("flags, titles", [
    ("-s+m-dn", "CPU MEMORY GPU"), ("-s-all --import nvidia", "GPU"),
    ("-sd --import nvidia", "DISK GPU"), ("-s gc", "CPU GPU")])
def test_subsystems_are_chosen_as_in_collectl(desk, flags, titles):
    banner = desk.live("-c1", *flags.split()).splitlines()[0]
    assert " ".join(banner.translate(str.maketrans("#<->", "    ")).split()) == titles


def test_plot_csv_and_json(desk):
    heading, row = desk.live("-c1", "-P", "-scdnG", "--sep", "44").splitlines()
    cells = dict(zip(heading.split(","), row.split(","), strict=True))
    assert cells["#Date"] == time.strftime("%Y%m%d", time.gmtime())
    assert (cells["[GPU:0]Gpu%"], cells["[GPU:1]SM%"]) == ("90", "NaN")
    assert {"[CPU]Totl%", "[DSK]ReadKBTot", "[NET]RxKBTot", "[GPU:0]EccUnc"} <= set(cells)
    row, = csv.DictReader(desk.live("-c1", "--csv", "-sgG").splitlines())
    assert (row["gpu.util"], row["gpu.util:1"], row["gpu.sm_active:1"]) == ("50", "10", "")
    assert (row["gpu.power"], row["gpu.pcie_rx"], row["gpu.temperature"]) == ("140", "", "55")
    line = json.loads(desk.live("-c1", "--json"))
    assert line["node"]["cpu.count"] == os.cpu_count() and line["node"]["mem.total"] > 0
    assert [(gpu["index"], gpu["uuid"], gpu["gpu.util"]) for gpu in line["gpus"]] == [
        (0, "GPU-desk-minor0", 90), (1, "GPU-desk-minor1", 10)]


def test_a_tenth_of_a_second_does_not_drift(desk):
    desk.start("-sg", "-i0.1")
    arrivals = [(desk.next()["time"], time.time()) for _ in range(40)]
    steps = [round((stamp - arrivals[0][0]) * 1000) for stamp, _ in arrivals]
    lags = [arrival - stamp for stamp, arrival in arrivals]
    # A busy machine may miss a line, but every line keeps the beat and is printed in time.
    assert all(step % 100 == 0 for step in steps) and steps[-1] < 5000
    assert 0 <= min(lags[-10:]) < 0.05


def test_gpus_read_less_often_are_blank_in_between_and_never_repeated(desk):
    rows = table(desk.stat("-sg", "-i0.3", "-c9", "--import", "nvidia,i=0.9").stdout)
    assert [row["Gpu%"] for row in rows[3:]] == ["-", "-", "50"] * 2


def test_a_gpu_that_hangs_is_blank_and_holds_up_nothing(desk):
    desk.start("-sg")
    desk.driver.set(1, util=10, fault="hang")
    lines = desk.catch_up(5)[-3:]
    assert [[gpu.get("gpu.util") for gpu in line["gpus"]] for line in lines] == [[90, None]] * 3
    assert lines[-1]["time"] - lines[0]["time"] == pytest.approx(0.8)


def test_without_a_driver_gpus_are_left_out_unless_they_are_all_that_is_asked_for(desk):
    desk.driver.write("driver", fault=9)
    result = desk.stat("-c1", "-i0.3")
    assert "GPU" not in result.stdout and result.stderr == ""
    assert "driver is not loaded" in desk.stat("-c1", "-i0.3", "-scg").stderr
    for flag in ("-sg", "--import=nvidia"):
        assert "no GPUs to show" in desk.stat(flag, "-i0.3", status=1).stderr
    desk.driver.write("driver", fault=18)
    assert "no GPU could be read" in desk.stat("-sg", "-i0.2", "-c2", status=1).stderr


def test_a_new_xid_is_shown_and_an_old_one_is_not(desk):
    desk.write("dev/kmsg", "4,1,1,-;NVRM: Xid (PCI:0000:18:00): 13, old\n")
    desk.start("-sg", "-f", desk.folder / "r")
    with open(desk.root / "dev/kmsg", "a") as log:
        log.write("4,2,1,-;NVRM: Xid (PCI:0000:19:00): 79, pid=5, new\n")
    lines = desk.lines_until(lambda line: line["events"])
    assert [(event["xid"], event["uuid"]) for event in lines[-1]["events"]] == [
        (79, "GPU-desk-minor1")]
    assert ":1 Xid 79: the GPU has fallen" in desk.stat("-p", desk.folder / "r", "--brief").stdout


@pytest.mark.parametrize("flags, cause", [
    ("-sy", "no subsystem 'y'"), ("-i0.05", "from 0.1"), ("-i1:60", "from 0.1"), ("-c0", "above 0"),
    ("-oX", "not made of"), ("-P --verbose", "not both"), ("--import misc", "only module"),
    ("--import nvidia,i=1.5", "multiple"), ("--from 10:00", "needs -p"), ("file", "-p plays"),
    ("-p x -f y", "does not go"), ("-p x --from noon", "not a time"), ("-s-all", "nothing"),
    ("-p x --from 20260102 --thru 20260101", "before"), ("-q", "needs -f"), ("--sep ab", "one"),
    ("--sep ,", "needs -P"), ("-f -", "stdout"), ("-f /nowhere/a.swf.gz", "not compressed"),
    ("-sM", "NUMA"), ("--all -sc", "not both"), ("-sZ --brief", "no brief form")])
def test_wrong_usage_is_named(desk, flags, cause):
    assert cause in desk.stat(*flags.split(), status=2).stderr


@pytest.mark.parametrize("flags", [
    "", "-oT --verbose", "--detail -oDm", "-P -sgGm --sep ,", "--json", "-sxg --csv",
    "--import nvidia,i=0.4"])
def test_playback_prints_what_the_live_run_printed(desk, flags):
    path = desk.folder / "recording"
    live = desk.stat("-i0.2", "-c4", "-f", path, *flags.split())
    played = run([BUILD / "sweat", "stat", "-p", path])
    hint, _, rest = live.stderr.partition("\n") if "-P" in flags else ("", "", live.stderr)
    assert (played.stdout, played.stderr) == (live.stdout, rest) and live.stdout
    assert ("is binary" in hint) == ("-P" in flags)


def test_playback_can_show_a_recording_otherwise(desk):
    assert desk.live("-c2", "-q", "-f", desk.folder) == ""
    path, = desk.folder.glob("*-????????-??????.swf")
    assert [row["Gpu%"] for row in table(desk.stat("-p", path, "-sG").stdout)] == ["90", "10"] * 2
    assert json.loads(desk.stat("-p", desk.folder / "*TODAY*", "--json", "-c1").stdout)["node"][
        "mem.used"]
    assert "only the summary" in desk.stat("-p", path, "-sC").stderr
    desk.live("-c1", "-sg", "-f", path)
    assert "not recorded" in desk.stat("-p", path, "-sc").stderr


@pytest.fixture
def days(tmp_path):
    """An agent's simulated frames, which end at each full hour of two days."""
    path = tmp_path / "days.swf"
    path.write_bytes(b"".join(frames.frame("n1", T + hour * 3600 - 10, [{"gpu.util": hour}])
                              for hour in range(48)))
    return path


def hours(path, *flags, status=0, **env):
    result = run([BUILD / "sweat", "stat", "-p", path, "--json", *flags], status, **env)
    return [json.loads(line)["gpus"][0]["gpu.util"]
            for line in result.stdout.splitlines()], result.stderr


@pytest.mark.parametrize("flags, expected", [
    ("--from 03:00 --thru 04:00", [3, 4, 27, 28]), ("--from 03:00:01-04:30", [4, 28]),
    ("--from 23:00-00:00", [0, 23, 24, 47]), ("--from 20260102:22:00", [46, 47]),
    ("--from 20260101:23:00-01:00", [23, 24, 25]), ("--thru 20260101", list(range(24))),
    ("--from 2026-01-02T01:00 --thru 2026-01-02T02:00", [25, 26]),
    (f"--from {T + 3600} --thru {T + 7200}", [1, 2]), ("--from 20270101", [])])
def test_from_and_thru(days, flags, expected):
    found, messages = hours(days, *flags.split())
    assert found == expected and ("only from 2026-01-01" in messages) == (not expected)


def test_times_are_the_readers(days):
    assert hours(days, "--from", "09:00-09:00", TZ="JST-9")[0] == [0, 24]


def test_a_recording_plays_up_to_any_cut_and_past_damage(days):
    whole = days.read_bytes()
    ends = [at for at in range(1, len(whole)) if whole.startswith(b"SWF", at)]
    for cut in (0, 2, 11, ends[0] - 1, ends[0], ends[4] + 1, ends[4] + 13):
        days.write_bytes(whole[:cut])
        found, messages = hours(days, status=int(cut < ends[0]))
        assert found == list(range(sum(end <= cut for end in ends)))
        assert ("cut off" in messages) == (cut not in (0, *ends))
    days.write_bytes(whole[:ends[1] + 20] + bytes(5000) + whole[ends[2]:])
    found, messages = hours(days)
    assert found == [0, 1, *range(3, 48)] and "5020 bytes were passed over" in messages
    days.write_bytes(gzip.compress(whole)[:-9])
    found, messages = hours(days)
    assert found[:40] == list(range(40)) and "cut off" in messages


def test_what_is_no_recording_is_refused_and_left_alone(desk, days):
    notes = desk.folder / "notes.txt"
    notes.write_text("my results\n")
    assert "not a recording" in hours(notes, status=1)[1]
    assert "not a recording" in desk.stat("-f", notes, status=1).stderr
    assert notes.read_text() == "my results\n"
    assert "Is a directory" in hours(desk.folder, status=1)[1]
    notes.write_bytes(frames.seal(b"", version=2))
    assert "version 2" in hours(notes, status=1)[1]
    assert hours(desk.folder / "none", days, status=1)[0] == list(range(48))


def test_a_killed_recording_has_every_line_that_was_printed_and_can_be_added_to(desk):
    path = desk.folder / "recording"
    printed = desk.start("-sg", "-f", path).catch_up(2)
    assert "another process" in desk.stat("-f", path, status=1).stderr
    desk.process.kill()
    desk.process.communicate()
    desk.process = None
    path.write_bytes(path.read_bytes() + b"SWF\1\77")
    printed += desk.lines("-sg", "-c2", "-f", path)
    played = [json.loads(line) for line in desk.stat("-p", path).stdout.splitlines()]
    assert all(line in played for line in printed)


def test_a_full_disk_ends_a_recording_that_plays_up_to_there(desk):
    path = desk.folder / "recording"
    live = run(["prlimit", "--fsize=1500", BUILD / "sweat", "stat", "-sg", "-i0.1", "-f", path], 1,
               **desk.driver.env)
    played = desk.stat("-p", path)
    assert "cannot write" in live.stderr and "cut off" in played.stderr
    assert played.stdout == live.stdout and table(played.stdout)


@pytest.mark.parametrize("prefix", [[], ["nohup"]])
def test_a_hangup_ends_it_unless_that_is_ignored(prefix):
    with subprocess.Popen(["env", "--default-signal=HUP", *prefix, BUILD / "sweat", "stat", "-sm",
                           "--json", "-i0.1", "-c8"], env=environment(), stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE) as stat:
        stat.stdout.readline()
        stat.send_signal(signal.SIGHUP)
        assert (len(stat.stdout.readlines()) == 7) == bool(prefix) and stat.wait(10) == 0


def test_it_ends_with_its_reader_and_leaves_no_child(desk):
    with subprocess.Popen([BUILD / "sweat", "stat", "-i0.1"], env=environment(**desk.driver.env),
                          stdout=subprocess.PIPE) as stat:
        stat.stdout.readline()
        child, = open(f"/proc/{stat.pid}/task/{stat.pid}/children").read().split()
        stat.stdout.close()
        assert stat.wait(10) == -signal.SIGPIPE
    wait_for(lambda: not os.path.exists(f"/proc/{child}/fd/1"))
