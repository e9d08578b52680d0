"""Completion: what the programs offer, and what real shells make of it. Slurm is a stand-in."""
import os
import pty
import re
import select
import socket
import subprocess
import time

import pytest

from harness.frames import job
from harness.hub import Hub
from harness.process import BUILD, ROOT, command_names, environment, run


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("hub")).start()
    now = int(time.time())
    hub.poll(now, job(4821, now - 60, [("gpu01", 0)], name="two\nlines \x1b[2J"),
             job(5000, now - 60, user="bob", uid=1002, account="speech"),
             job(5001, now - 60, account="$(reboot)"),
             nodes=[{"name": "gpu01"}, {"name": "gpu02"}, {"name": "big1"}])
    yield hub
    hub.stop()


@pytest.fixture
def silent_hub():
    """It takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield {"SWEAT_HUB": f"http://127.0.0.1:{server.getsockname()[1]}", "SWEAT_TOKEN": "x"}


def answer(line, **env):
    program, *words = line.split(" ")
    result = run([BUILD / program, "--complete", *words],
                 **{"PATH": "/nowhere", "SWEAT_HUB": "none", **env})
    assert not result.stderr
    return result.stdout.splitlines()


def offers(line, **env):
    kind, *lines = answer(line, **env)
    return [each.split("\t")[0] for each in lines] if kind == "words" else kind


def offers_of_hub(hub, line, who="admin"):
    """A busy machine may miss the second that a lookup has."""
    for _ in range(10):
        if found := offers(line, SWEAT_HUB=hub.url, SWEAT_TOKEN=hub.token(who)):
            return found


def test_every_command_and_flag_is_offered():
    for name in [f"sweat {name}" for name in command_names()] + ["sweat-hub", "sweat-sim"]:
        program, *words = name.split()
        for at, word in enumerate(words):
            assert offers(" ".join([program, *words[:at], ""])).count(word) == 1
        assert offers(f"{name} -") == re.findall(
            r"^ {2}.{4}(--[a-z-]+)",
            run([BUILD / program, *words, "--help"]).stdout.partition("Examples:")[0], re.M)


@pytest.mark.parametrize("line, expected", [
    ("sweat help tok", ["token"]), ("sweat help token r", ["rm"]), ("sweat --json led", ["ledger"]),
    ("sweat --hub x ledger --b", ["--by"]), ("sweat --hu", ["--hub"]), ("sweat --hub ", []),
    ("sweat nonsense ", []), ("sweat jobs --since ", []), ("sweat jobs --nonsense=", []),
    ("sweat jobs -rt pe", ["pending"]),
    ("sweat jobs --state=failed,ru", ["--state=failed,running"]),
    ("sweat query --by node gpu.temp", ["gpu.temperature"]), ("sweat query gpu.util gpu.", []),
    ("sweat export -m gpu.util,gpu.temp", ["gpu.util,gpu.temperature"]),
    ("sweat signal read GPU_POWER b", ["board"]), ("sweat completion ", ["bash", "zsh"]),
    ("sweat cluster --unit m", ["memory"]), ("sweat cluster --part l", ["largemem"]),
    ("sweat-hub --tls o", ["on", "off"]), ("sweat-agent --spool ", "folders"),
    ("sweat explain a b ", "files"), ("sweat jobs --config=", "files"),
    ("sweat alert attach x c", ["cluster"]), ("sweat alert replay x --target n", ["node:"]),
    ("sweat alert add x --notify mail:o", ["mail:owner"]),
    ("sweat alert deliveries --status f", ["failed"]),
    ("sweat run -o x -- ", "commands"), ("sweat run python --", "files")])
def test_what_comes_next(line, expected):
    assert offers(line) == expected


@pytest.mark.parametrize("line", [
    "jobs --sort", "jobs --state", "jobs --verdict", "ledger --by", "findings --kind",
    "events --kind", "events --cause", "query gpu.util -j 4821 --by",
    "query gpu.util --stat", "query gpu.util --period", "export -j 4821 --by"])
def test_the_hub_takes_each_choice_that_is_offered(hub, line):
    choices = offers(f"sweat {line} ")
    assert len(choices) >= 4
    for choice in choices:
        hub.cli(*line.split(), choice)


def test_names_from_the_hub(hub, tmp_path):
    assert offers_of_hub(hub, "sweat job ") == ["5001", "5000", "4821"]
    assert offers_of_hub(hub, "sweat events -j ", "bob") == ["5000"]
    assert offers_of_hub(hub, "sweat node g") == ["gpu01", "gpu02"]
    assert offers_of_hub(hub, "sweat alert silence x node:g") == ["node:gpu01", "node:gpu02"]
    assert offers_of_hub(hub, "sweat jobs -A ") == ["speech", "vision"]
    assert offers_of_hub(hub, f"sweat --hub {hub.url} job --token-file {hub.data}/admin.token 4",
                         "bob") == ["4821"]


def stand_in(folder, **scripts):
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return folder


def test_names_from_slurm_when_the_hub_is_silent(tmp_path, silent_hub):
    env = dict(silent_hub, PATH=stand_in(
        tmp_path, squeue=r"printf '7 a\033b\n7 a\n'", sshare=r"printf 'root\n lab\n  lab\n'",
        sinfo='[ "$3" = %R ] && echo short || echo "gpu[01-02],big1"'))
    assert answer("sweat job ", **env) == ["words", "7\ta\\u001bb"]
    assert offers("sweat jobs -w big1,g", **env) == ["big1,gpu01", "big1,gpu02"]
    assert offers("sweat nodes -p ", **env) == ["short"]
    assert offers("sweat jobs --account ", **env) == ["root", "lab"]


def test_nothing_holds_up_the_prompt(tmp_path, silent_hub):
    os.mkfifo(tmp_path / "stuck.conf")
    started = time.monotonic()
    assert offers("sweat job ", **silent_hub, SWEAT_CONFIG=tmp_path / "stuck.conf",
                  PATH=stand_in(tmp_path, squeue="echo 1; exec /bin/sleep 60")) == []
    assert time.monotonic() - started < 20
    assert offers("sweat job ", **silent_hub, SWEAT_CONFIG="/nowhere",
                  PATH=stand_in(tmp_path, squeue="echo trouble >&2; exit 1")) == []


def type_into(shell, setup, lines, folder):
    """Types each line and a tab on a terminal. Returns the lines as the shell then had them."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "-c", *shell.split()], stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder,
        env=environment(PATH=f"{BUILD}:/usr/bin:/bin", HOME=folder, TERM="dumb", SWEAT_HUB="none"))

    def enter(keys):
        output = b""
        os.write(ours, keys.encode() + b"\n")
        while not (found := re.search(rb"<<(.*)>>.*ready>", output, re.S)):
            assert select.select([ours], [], [], 60)[0], output
            output += os.read(ours, 4096)
        return found.group(1).decode()
    try:
        enter(f"PS1=rea'dy>'; show() {{ echo '<'\"<$*>\"'>'; }}; {setup}; show")
        return [enter(f"{line}\t\x01show ") for line in lines]
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("shell, setup", [
    ("bash --norc -i", 'eval "$(sweat completion bash)"'),
    ("zsh -f -i", 'bindkey -e; autoload compinit; compinit -uD; eval "$(sweat completion zsh)"'),
    ("zsh -f -i", f"bindkey -e; fpath+=({ROOT}/completions); autoload compinit; compinit -uD")],
    ids=["bash", "zsh", "zsh-fpath"])
def test_in_a_real_shell(tmp_path, shell, setup):
    (tmp_path / "my log.csv").touch()
    (tmp_path / "spool").mkdir()
    (tmp_path / "spoon").touch()
    ends = {"sweat led": "ger", "sweat token a": "dd", "sweat jobs --verd": "ict",
            "sweat jobs --state=failed,ru": "nning", "sweat  query 'x y' --by cl": "uster",
            "sweat --hub http://h:1 query gpu.temp": "erature", "sweat explain my": " log.csv",
            "sweat signal info DCGM::SM_AC": "TIVE", "sweat jobs --config=my": " log.csv",
            "sweat jobs --since my": "", "sweat-hub --tls a": "uto", "sweat run -- sweat-ag": "ent",
            "sweat-agent --spool spo": "ol", "sweat alert add x --notify mail:o": "wner"}
    *lines, target = type_into(shell, setup, [*ends, "sweat alert attach x part\tgpu"], tmp_path)
    assert target == "sweat alert attach x partition:gpu"
    assert [line.rstrip("/") for line in lines] == [
        " ".join((start + end).replace("'", "").split()) for start, end in ends.items()]


def test_both_scripts_are_installed(tmp_path):
    run(["meson", "install", "--no-rebuild", "-C", BUILD, "--destdir", tmp_path])
    for shell, path in (("bash", "bash-completion/completions/sweat"),
                        ("zsh", "zsh/site-functions/_sweat")):
        installed, = tmp_path.glob(f"**/share/{path}")
        assert installed.read_text() == run([BUILD / "sweat", "completion", shell]).stdout
