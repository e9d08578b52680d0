"""The build, `make run`, and the manual's agreement with the programs."""
import json
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from harness.process import BUILD, ROOT, environment, run, wait_for


def test_an_include_across_the_layers_does_not_compile(tmp_path):
    commands = json.loads((BUILD / "compile_commands.json").read_text())

    def compiles(folder, header):
        command = next(entry["command"] for entry in commands if f"src/{folder}/" in entry["file"])
        flags = [word for word in shlex.split(command) if word.startswith(("-I", "-iquote", "-D"))]
        (tmp_path / "probe.c").write_text(f'#include "{header}"\n')
        return run(["env", "-C", BUILD, "cc", *flags, "-fsyntax-only", tmp_path / "probe.c"],
                   None).returncode == 0
    assert compiles("report", "diagnose/tally.h") and compiles("hub", "store/store.h")
    for folder, header in (("base", "model/state.h"), ("diagnose", "store/store.h"),
                           ("cli", "store/store.h"), ("agent", "hub/api.h")):
        assert not compiles(folder, header)


def test_make_run_starts_both_programs_and_stops_them(tmp_path):
    # A PATH with only what the script needs, and so without Slurm.
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("realpath", "mkdir", "rm", "grep", "sed", "cat", "sleep", "uname"):
        (tools / name).symlink_to(shutil.which(name))
    output = tmp_path / "output"
    with open(output, "w") as file:
        script = subprocess.Popen([ROOT / "scripts" / "run", BUILD], stdout=file, stderr=file,
                                  env=environment(PATH=tools, RUN_DIR=tmp_path / "run",
                                                  LISTEN="127.0.0.1:0"))
    try:
        wait_for(lambda: "Ctrl-C" in output.read_text() or script.poll() is not None)
        text = output.read_text()
        assert "not installed or not set up" in text and "1 reporting" in text
        assert re.search(r"^  http://127.0.0.1:\d+/#/\?login=\w{48}$", text, re.M)
        advice = "\n".join(re.findall(r"^  (?:export|sweat) .*", text, re.M))
        assert re.search(r"\d%", run(["sh", "-ec", advice]).stdout)
    finally:
        script.send_signal(signal.SIGTERM)
        assert script.wait(20) == 0
    assert "cannot reach" in run(["sh", "-c", advice], 1).stderr


def test_missing_packages_are_named_where_there_is_no_apt(tmp_path):
    for name in ("cat", "id"):
        (tmp_path / name).symlink_to(shutil.which(name))
    result = run([ROOT / "scripts" / "packages", "build"], 1, PATH=tmp_path)
    assert "jansson-devel" in result.stderr and "libjansson-dev" in result.stderr


def test_the_manual_has_the_catalogue():
    metrics = json.loads(run([BUILD / "sweat", "metrics", "--json"]).stdout)
    table = "".join(
        "| `{name}` | {id} | {unit} | {resolution} | {domain} | {aggregation} | {description} |\n"
        .format(**metric) for metric in metrics)
    assert f"|---|\n{table}\n" in (ROOT / "docs" / "metrics.md").read_text(), table


def test_the_manual_has_every_setting_with_its_default():
    source = (ROOT / "src" / "model" / "settings.c").read_text().replace(
        "SETTINGS_DEFAULT_HUB", '"http://127.0.0.1:8370"')
    actual = re.findall(r'\{ "(\w+)\.(\w+)",\s+KIND_\w+,\s+AT\([^)]*\),\s+"([^"]*)"', source)
    assert len(actual) == source.count('", KIND_')
    documented = [
        (section.split()[0].lower(), key, value)
        for section in (ROOT / "man" / "sweat.conf.5.scd").read_text().split("\n# ")
        for key, value in re.findall(r"^\*(\w+)\* = ?([^+\n]*)", section, re.M)]
    assert documented == actual


def test_the_manual_has_every_command_and_flag():
    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", run([BUILD / "sweat", "--help"]).stdout, re.M)
    for program, *words in [["sweat-hub"], ["sweat-agent"]] + [
            ["sweat", *name.split()] for name in names]:
        has_own_page = words[:1] in (["alert"], ["export"], ["run"], ["signal"], ["stat"], ["top"])
        stem = f"sweat-{words[0]}" if has_own_page else program
        page = next((ROOT / "man").glob(f"{stem}.[18].scd")).read_text()
        assert " ".join([program, *words]) in page
        for flag in re.findall(r"^ {2}.{4}(--[a-z-]+)",
                               run([BUILD / program, *words, "--help"]).stdout, re.M):
            assert f"{flag}*" in page, (program, words, flag)


def test_the_commented_settings_file_holds_the_defaults(tmp_path):
    text = (BUILD / "packaging" / "sweat.conf").read_text()
    assert not re.search(r"^[^#\[\n]", text, re.M)
    opened, count = re.subn(r"^#(\w+ =)", r"\1", text, flags=re.M)
    assert count == (ROOT / "src" / "model" / "settings.c").read_text().count('", KIND_')
    (tmp_path / "conf").write_text(opened)
    result = run([BUILD / "sweat-hub", "--config", tmp_path / "conf", "--data", tmp_path, "check"],
                 1)
    assert "sweat.db" in result.stderr


def test_the_rpm_spec_has_the_projects_version():
    version = run([BUILD / "sweat", "--version"]).stdout.split()[-1]
    assert f"\nVersion: {version}\n" in (ROOT / "packaging" / "sweat.spec").read_text()


@pytest.mark.parametrize("program, complaint", [("sweat", "needs libcurl.so.4, which"),
                                                ("sweat-hub", "needs GLIBC_2.3")])
def test_the_check_of_the_portable_folder_refuses_an_ordinary_build(tmp_path, program, complaint):
    shutil.copy(BUILD / program, tmp_path)
    assert complaint in run([ROOT / "packaging/portable/check.py", tmp_path], 1).stderr
