"""Help, and what a mistyped word gets."""
import re
import shlex

import pytest

from harness.process import BUILD, command_names, run

DAEMONS = ["sweat-hub", "sweat-agent", "sweat-sim"]


def attempt(line, status=2):
    program, *words = line.split()
    return run([BUILD / program, *words], status)


@pytest.mark.parametrize("line, hint", [
    ("sweat jbos", "'jobs'"), ("sweat JOBS", "'jobs'"), ("sweat ledgre", "'ledger'"),
    ("sweat nodex", "'nodes' or 'node'"), ("sweat find", "'findings'"),
    ("sweat tokn add x", "'token'"), ("sweat token lst", "'list'"), ("sweat hlep", "'help'"),
    ("sweat help evnets", "'events'"), ("sweat --json jbos", "'jobs'"),
    ("sweat jobs --partiton=gpu", "'--partition'"), ("sweat jobs -r -json", "'--json'"),
    ("sweat job 1 --compair 2", "'--compare'"),
    ("sweat jobs --ver x", "'--verdict' or '--version'"),
    ("sweat run --ouptut x true", "'--output'"), ("sweat-hub --lsiten x", "'--listen'"),
    ("sweat-agent --spol x", "'--spool'"), ("sweat-sim --node-s 1", "'--nodes'"),
    ("sweat frobnicate", None), ("sweat x", None), ("sweat token jobs", None),
    ("sweat jobs --colour", None), ("sweat jobs -x", None), ("sweat " + "j" * 500, None)])
def test_a_mistyped_word_gets_the_nearest(line, hint):
    result = attempt(line)
    assert "unknown " in result.stderr and not result.stdout
    assert re.findall(r"; did you mean (.*)\?\n", result.stderr) == ([hint] if hint else [])


def test_a_switch_with_a_value_is_not_called_unknown():
    assert "--json takes no value" in attempt("sweat jobs --json=yes").stderr


def test_help_is_a_command_too():
    assert "Usage: sweat token add" in attempt("sweat help token add", 0).stdout
    assert "token rm" in attempt("sweat help token", 0).stdout


def calls_in(examples):
    """Each call of one of the programs, up to a remark or to what the shell takes for its own."""
    return [shlex.split(call) for call in re.findall(
        r"(?:^ +|[|&(] *|sudo |srun )(sweat(?:-hub|-agent|-sim)?(?: '[^'\n]*'| [^\s|&<>)]+)*)",
        re.sub(r"\\\n\s*", "", examples), re.M)]


def test_every_command_has_examples_that_it_would_accept():
    names = [f"sweat {name}" for name in command_names()] + DAEMONS
    names += sorted({name.rpartition(" ")[0] for name in names} - {""})
    assert len(names) > 20
    for name in names:
        text = attempt(f"{name} --help", 0).stdout
        assert max(map(len, text.splitlines())) <= 100, name
        calls = calls_in(text.partition("\nExamples:\n")[2])
        assert any(call[:len(name.split())] == name.split() for call in calls), name
        for program, *words in calls:
            # Every flag is read before --help is heeded.
            end = words.index("--") if "--" in words else len(words)
            usage = run([BUILD / program, *words[:end], "--help"]).stdout
            for flag in re.findall(r" (--[a-z-]+)", " ".join(["", *words[:end]])):
                assert f" {flag} " in usage, (name, flag)
