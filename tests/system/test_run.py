"""`sweat run` outside Slurm, with stand-in GPUs."""
import json
import os
import pty
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.agent import Driver
from harness.process import BUILD, environment, run, wait_for

SWEAT = BUILD / "sweat"

# Prints each signal that it gets, and ends at SIGRTMIN.
LISTENER = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - {signal.SIGTSTP})
print("ready", os.getpid(), os.isatty(0), flush=True)
while (number := signal.sigwait(signal.valid_signals() - {signal.SIGTSTP})) != signal.SIGRTMIN:
    print(signal.Signals(number).name, flush=True)
"""


class Desk:
    def __init__(self, folder):
        self.folder = folder
        self.driver = Driver(folder / "driver", "desk", (0, 1, 2))

    def line(self, *words):
        return ["env", "-C", self.folder, SWEAT, "run", *words]

    def run(self, *words, status=0, **env):
        return run(self.line(*words), status, **{**self.driver.env, **env})

    def report(self, *words, **env):
        return json.loads(self.run("--json", *words, **env).stderr.splitlines()[-1])


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def at_once(*calls):
    """Each run waits for a second or two."""
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))


def path_in(stderr):
    return Path(re.fullmatch("sweat: recording to (.*)", stderr.splitlines()[0])[1])


def uuids(report):
    return sorted(gpu["uuid"].removeprefix("GPU-desk-") for gpu in report["gpus"])


def test_it_records_and_reports_and_leaves_the_streams_alone(desk):
    desk.driver.set(1, util=93, power=600)
    hold = ("import sys, time; x = b'x' * (80 << 20); print(sys.stdin.read(), sys.argv[1:]); "
            "print('mine', file=sys.stderr); time.sleep(3.2); sys.exit(3)")
    result = subprocess.run(
        desk.line("sh", "-c", '"$@"; exit', "sh", "python3", "-c", hold, "-o", "--json"),
        env=environment(**desk.driver.env, CUDA_VISIBLE_DEVICES=1), input="in", text=True,
        capture_output=True, timeout=60)
    assert (result.returncode, result.stdout) == (3, "in ['-o', '--json']\n")
    path = path_in(result.stderr)
    assert path.parent == desk.folder and result.stderr.splitlines()[1] == "mine"
    assert result.stderr.endswith(run([SWEAT, "explain", path]).stdout)
    report = json.loads(run([SWEAT, "explain", "--json", path]).stdout)
    gpu, = report["gpus"]
    assert (gpu["index"], gpu["util_mean"], gpu["power_mean"]) == (1, 93, 600)
    assert (report["state"], report["exit_code"]) == ("FAILED", 3)
    assert report["name"].startswith("sh -c") and report["user"]
    lines = [json.loads(line)
             for line in run([SWEAT, "stat", "--json", "-p", path]).stdout.splitlines()]
    assert 2.2 <= sum(line["interval"] for line in lines) < 10
    assert all(line["time"] % 1 == 0 for line in lines[:-1])
    assert any("mem.used" in line["node"] for line in lines)
    assert 80 << 20 < max(job.get("job.mem_used", 0)
                          for line in lines for job in line["jobs"]) < 200 << 20


def test_only_the_gpus_that_the_command_may_use_are_watched(desk, tmp_path):
    mixed, split = Desk(tmp_path / "mixed"), Desk(tmp_path / "split")
    mixed.driver.set(0, name="Stand-in display card")
    split.driver.set(1, mig=1)
    for number in (0, 1):
        split.driver.set_slice(1, number)

    def watch(where, visible, script="true", **env):
        return lambda: where.report("sh", "-c", script, CUDA_VISIBLE_DEVICES=visible, **env)
    everything, listed, named, ordered, unsure, sliced = at_once(
        lambda: desk.report("true"), watch(desk, "2,0,7,1"), watch(desk, "GPU-desk-minor1"),
        watch(mixed, "1", CUDA_DEVICE_ORDER="PCI_BUS_ID"),
        watch(mixed, "1", "echo pids=$$ >driver/load2; sleep 3"), watch(split, "MIG-desk-1-1"))
    assert uuids(everything) == ["minor0", "minor1", "minor2"]
    assert uuids(listed) == ["minor0", "minor2"] and "'7'" in str(listed["notes"])
    assert uuids(named) == uuids(ordered) == ["minor1"]
    assert "CUDA_" not in str(named["notes"] + ordered["notes"])
    assert uuids(unsure) == ["minor2"] and "CUDA_DEVICE_ORDER" in str(unsure["notes"])
    assert uuids(sliced) == ["MIG-desk-1-1"]


def test_a_command_that_chooses_another_gpu_is_followed(desk):
    """The named GPU gets busy once the command has been seen elsewhere, which must not show."""
    desk.driver.set(0, util=0)
    desk.driver.set(1, util=97)
    script = "echo pids=$$ >>driver/load1; sleep 3; echo util=50 >driver/load0"
    report = desk.report("sh", "-c", script + "; sleep 2", CUDA_VISIBLE_DEVICES=0)
    means = {gpu["index"]: gpu["util_mean"] for gpu in report["gpus"]}
    assert means.pop(1) == 97 and means in ({}, {0: 0}, {0: None})
    assert "minor1, which CUDA_VISIBLE_DEVICES does not name" in str(report["notes"])


def test_gpus_have_the_nodes_numbers_and_strangers_on_them_are_named(desk):
    for bus in ("0000:0a:00.0", "0000:18:00.0", "0000:19:00.0", "0000:1a:00.0"):
        (desk.folder / "proc/driver/nvidia/gpus" / bus).mkdir(parents=True)
    desk.driver.set(0, pids=os.getpid())
    numbered, shared = at_once(
        lambda: desk.report("--sysroot", desk.folder, "true", CUDA_VISIBLE_DEVICES="1,2"),
        lambda: desk.report("sleep", "2.5", CUDA_VISIBLE_DEVICES="0"))
    assert [gpu["index"] for gpu in numbered["gpus"]] == [2, 3]
    assert "minor0 has had a process" in str(shared["notes"])


def test_no_trouble_of_the_recorders_stops_the_command(desk):
    (desk.folder / "old.swf").write_text("precious")
    (desk.folder / "empty").touch()
    (desk.folder / "spare").mkdir()
    os.mkfifo(desk.folder / "fifo")

    def echo(*flags, **env):
        return lambda: desk.run(*flags, "--", "sh", "-c", "echo ran; exit 5", status=5, **env)
    old, empty, spare, fifo, nowhere, driverless, hidden = results = at_once(
        echo("-o", "old.swf"), echo("-o", "empty"),
        echo("-o", "no/such.swf", TMPDIR=desk.folder / "spare"),
        echo("-o", "fifo", TMPDIR=desk.folder / "spare"),
        echo("-o", "no/such.swf", TMPDIR=desk.folder / "no"),
        echo(LD_LIBRARY_PATH=desk.folder / "no"), echo(CUDA_VISIBLE_DEVICES=""))
    assert {result.stdout for result in results} == {"ran\n"}
    assert path_in(old.stderr).name == "old-2.swf"
    assert (desk.folder / "old.swf").read_text() == "precious"
    assert path_in(empty.stderr).name == "empty" and path_in(empty.stderr).stat().st_size
    assert path_in(spare.stderr).parent.name == "spare" and "No such file" in spare.stderr
    assert path_in(fifo.stderr) != path_in(spare.stderr) and "not a regular file" in fifo.stderr
    assert "runs unrecorded" in nowhere.stderr
    assert "no GPU can be read" in driverless.stderr and "may use no GPU" in hidden.stderr


def test_it_ends_as_the_command_does_and_passes_on_what_it_inherited(desk):
    (desk.folder / "text").touch()
    show = ["python3", "-c", "import os; print(os.listdir('/proc/self/fd'), [line for line in "
            "open('/proc/self/status') if line.startswith(('SigBlk', 'SigIgn'))])"]
    odd = ["sh", "-c", 'exec env --ignore-signal=HUP,CHLD --block-signal=USR1 "$@" <&-', "sh"]
    missing, refused, killed, plain, wrapped = at_once(
        lambda: desk.run("no-such-command", status=127), lambda: desk.run("./text", status=126),
        lambda: desk.run("--json", "sh", "-c", "kill -USR2 $$", status=-signal.SIGUSR2),
        lambda: run([*odd, *show]), lambda: run([*odd, *desk.line(*show)], **desk.driver.env))
    assert missing.stderr.endswith("no-such-command: command not found\n")
    assert "Permission denied" in refused.stderr
    assert json.loads(killed.stderr.splitlines()[-1])["exit_code"] == 128 + signal.SIGUSR2
    assert wrapped.stdout == plain.stdout
    assert "COMMAND is missing" in desk.run("--", status=2).stderr


def test_each_signal_reaches_the_command_once(desk):
    """A shell with job control has it in the foreground of a terminal."""
    master, terminal = pty.openpty()
    shell = subprocess.Popen(
        ["setsid", "--ctty", "bash", "-mc", '"$@"; echo stopped $?; fg >/dev/null; echo ended $?',
         "bash", *desk.line("python3", "-c", LISTENER)],
        env=environment(**desk.driver.env), stdin=terminal, stdout=subprocess.PIPE,
        stderr=terminal, text=True)
    _, pid, is_terminal = shell.stdout.readline().split()
    sweat = os.getpgid(int(pid))
    try:
        assert is_terminal == "True" and sweat != int(pid)
        for send, expected in (
                (lambda: os.kill(sweat, signal.SIGTERM), ["SIGTERM"]),
                (lambda: os.write(master, b"\x03"), ["SIGINT"]),
                (lambda: os.killpg(sweat, signal.SIGUSR1), ["SIGUSR1"]),
                (lambda: os.kill(sweat, signal.SIGUSR2), ["SIGUSR2"]),
                (lambda: os.write(master, b"\x1a"), ["stopped 148", "SIGCONT"]),
                (lambda: os.kill(sweat, signal.SIGRTMIN), ["ended 0"])):
            send()
            assert [shell.stdout.readline().strip() for _ in expected] == expected
    except BaseException:
        os.killpg(sweat, signal.SIGKILL)
        raise
    finally:
        shell.communicate(timeout=20)
        os.close(master)
        os.close(terminal)


def test_a_command_in_a_group_of_its_own_gets_each_signal_once(desk):
    process = subprocess.Popen(desk.line("python3", "-c", "import os; os.setpgid(0, 0)" + LISTENER),
                               env=environment(**desk.driver.env), stdout=subprocess.PIPE,
                               stderr=subprocess.DEVNULL, text=True, start_new_session=True)
    sweat = process.pid
    children = Path(f"/proc/{sweat}/task/{sweat}/children")
    try:
        process.stdout.readline()
        wait_for(lambda: len(children.read_text().split()) == 4)
        # As Slurm does. The command has taken its own before a second could come.
        for pid in children.read_text().split():
            os.kill(int(pid), signal.SIGUSR1)
        assert process.stdout.readline() == "SIGUSR1\n"
        os.kill(sweat, signal.SIGUSR1)
        os.killpg(sweat, signal.SIGUSR2)
        assert process.stdout.readline() == "SIGUSR2\n"
        os.kill(sweat, signal.SIGUSR1)
        assert process.stdout.readline() == "SIGUSR1\n"
        os.kill(sweat, signal.SIGRTMIN)
        assert process.communicate(timeout=20)[0] == ""
    finally:
        process.kill()
        process.wait()


def test_killing_it_kills_the_command_and_ends_the_recording(desk):
    process = subprocess.Popen(desk.line("-o", "cut.swf", "sh", "-c", "echo; exec sleep 60"),
                               env=environment(**desk.driver.env), stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE)
    process.stdout.readline()
    wait_for(lambda: (desk.folder / "cut.swf").stat().st_size)
    process.kill()
    process.communicate(timeout=20)
    report = json.loads(run([SWEAT, "explain", "--json", desk.folder / "cut.swf"]).stdout)
    assert (report["state"], report["exit_code"], len(report["gpus"])) == (None, None, 3)
