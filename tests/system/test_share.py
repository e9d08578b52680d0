"""sweat share. The scheduler here is simulated; tests/lab/test_real_shares.py has the real one."""
import csv
import io
import json
import subprocess

import pytest

from harness import openapi
from harness.frames import ended, job
from harness.hub import Hub, hours_ago
from harness.process import BUILD, environment, lines_on_terminal, run, wait_for
from harness.relay import Relay
from harness.shares import INF, NAN, PARENT, TREE, row, tell

T = hours_ago(3)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """An hour in which each job holds a GPU: unused, but for Alice's in vision. Dave has left."""
    hub = Hub(tmp_path_factory.mktemp("share")).start()
    assert "no data from Slurm" in hub.get("shares", status=503)["error"]["message"]
    owners = [("alice", "phys", "gpu", 1800), ("alice", "phys", "long", 900),
              ("bob", "phys", "gpu", 3600), ("dave", "phys", "gpu", 600),
              ("alice", "vision", "gpu", 3600)]
    jobs = [(job(i + 1, T, [("n1", i)], user=user, account=account, partition=partition), length)
            for i, (user, account, partition, length) in enumerate(owners)]
    hub.feed("n1", T, T + 3600, lambda at: [{"gpu.util": 0}] * 4 + [{"gpu.util": 95}])
    for at in range(0, 3601, 60):
        hub.poll(T + at, *(each if at < length else ended(each, T + length)
                           for each, length in jobs),
                 nodes=[dict(name="n1", gpu_count=5)], coordinators={"carol": "sci,flat,deep,phys"})
    assert "not told its shares" in hub.get("shares", status=503)["error"]["message"]
    wait_for(lambda: hub.get("ledger", until=T + 3600)["total"]["states"]["unknown"] == 0)
    yield hub
    hub.stop()


def accounts(hub, who="admin", **parameters):
    return {each["account"]: each
            for each in hub.get("shares", who, all="true", **parameters)["accounts"]}


def pick(items, *keys):
    return [tuple(item[key] for key in keys) for item in items]


def test_shares_of_a_level_multiply_down_the_tree(hub):
    tell(hub)
    seen = accounts(hub)
    assert pick([seen[name] for name in ("idle", "sci", "flat", "deep", "phys")], "ranked_in",
                "cluster_share", "cluster_usage", "share", "level_fs") == [
        ("root", .1, 0, .1, "inf"), ("root", .4, .8, .4, .5), ("sci", None, .6, None, None),
        ("sci", .1, 0, .25, "inf"), ("sci", .2, .2, .5, 2)]
    assert pick(seen["phys"]["members"], "user", "partition", "raw_shares", "share", "usage",
                "fair_share") == [("alice", None, 1, .5, .75, .4),
                                  ("alice", "long", 1, .5, .25, .5),
                                  ("bob", None, "parent", None, 0, .6)]
    assert pick(seen["sci"]["sub_accounts"], "account") == [("flat",), ("phys",), ("zero",)]
    assert seen["flat"]["level"] == "sci"


@pytest.mark.parametrize("account, words", [
    ("vision", "vision has used 50% of its share, so fair share puts its jobs ahead of"),
    ("sci", "sci has used 2.0 times its share, so fair share puts its jobs behind"),
    ("phys", "so within sci fair share puts its jobs ahead of those of accounts that have used "
             "more of theirs; against the rest of the cluster, what is above phys counts first: "
             "sci has used 2.0"),
    ("idle", "has used nothing lately"), ("zero", "has no shares"), ("new", "not ranked yet"),
    ("flat", "compete as members of sci"), ("root", "the whole cluster")])
def test_the_sentence_fits_the_figures(hub, account, words):
    tell(hub)
    assert words in hub.get(f"shares/{account}")["accounts"][0]["meaning"]


def test_the_sentence_fits_the_settings(hub):
    for settings, words in (({"PriorityWeightFairShare": "0"}, "no weight"),
                            ({"PriorityType": "priority/basic"}, "priority/basic")):
        tell(hub, **settings)
        assert not hub.get("shares")["affects_priority"]
        assert all(words in each["meaning"] for each in accounts(hub).values())
    tell(hub, [row("root", shares=-1), row("a", "", "root", "", 1, 1, 0, 0, 0, NAN, INF)])
    assert "Nobody has used" in accounts(hub)["a"]["meaning"]


def test_without_fair_tree_the_figures_are_of_the_cluster_already(hub):
    tell(hub, [row("root", shares=-1, norm=1, raw=100),
               row("a", "", "root", "", 1, .2, .8, 80, .8, .06, 0),
               row("b", "", "a", "", 3, .15, .7, 60, .6, .04, 0),
               row("b", "alice", "", "", 1, .15, .7, 60, .6, .04, 0),
               row("a", "bob", "", "", 1, .05, .4, 20, .2, .01, 0)], PriorityFlags="NO_FAIR_TREE")
    seen = accounts(hub)
    assert pick([seen["b"]], "cluster_share", "share", "usage", "level_fs") == [
        (.15, .75, .75, None)]
    assert pick(seen["a"]["members"], "share", "usage", "fair_share") == [(.25, .25, .01)]
    assert "has used 4.0 times its share" in seen["b"]["meaning"]
    assert "LEVELFS" not in hub.cli("share", "a").stdout.upper()


def test_lost_hours_are_the_ledgers_and_only_of_jobs_that_one_may_see(hub):
    tell(hub)
    seen = accounts(hub, since=T)
    assert pick(seen["phys"]["members"], "lost_seconds") == [(1800,), (900,), (3600,)]
    assert pick(seen["idle"]["members"], "gpu_seconds", "lost_seconds") == [(0, 0)]
    assert seen["sci"]["sub_accounts"][1]["lost_seconds"] == seen["phys"]["lost_seconds"] == 6900
    assert pick([seen["root"], seen["sci"], seen["flat"]], "gpu_seconds", "lost_seconds") == [
        (10500, 6900), (6900, 6900), (0, 0)]
    root, = hub.get("shares/root", since=T)["accounts"]
    assert root == seen["root"] and root["sub_accounts"][1]["lost_seconds"] == 6900
    for each in hub.get("ledger", by="account", since=T)["items"]:
        if each["name"]:
            assert pick([seen[each["name"]]], "gpu_seconds", "lost_seconds") == pick(
                [each], "gpu_seconds", "lost_seconds")
    assert accounts(hub, since=T + 1800)["phys"]["lost_seconds"] == 1800
    assert accounts(hub, since=T, until=T + 1800)["phys"]["lost_seconds"] == 5100
    hub.get("shares/phys", status=400, since=T + 1800, until=T)
    assert accounts(hub)["phys"]["lost_seconds"] is None

    alice, carol = (accounts(hub, who, since=T) for who in ("alice", "carol"))
    assert pick([alice["phys"], *alice["phys"]["members"]], "lost_seconds", "gpu_seconds") == [
        (None, None), (1800, 1800), (900, 900), (None, None)]
    assert (carol["phys"], carol["vision"]["lost_seconds"]) == (seen["phys"], None)
    # A part must not pass for the whole: she does not coordinate zero.
    assert carol["sci"]["gpu_seconds"] is None
    tell(hub, TREE[:11])
    assert accounts(hub, "carol", since=T)["sci"]["gpu_seconds"] == 6900


def test_private_usage_leaves_ones_own_rows_and_coordinated_accounts(hub):
    tell(hub, PrivateData="accounts,users")
    assert accounts(hub, "alice") == accounts(hub)
    tell(hub, PrivateData="jobs,usage")
    alice, carol = accounts(hub, "alice", since=T), accounts(hub, "carol")
    assert list(alice) == ["phys", "vision"] and "bob" not in json.dumps(alice)
    assert {key for key, value in alice["phys"].items() if value} == {
        "account", "private", "meaning", "members"}
    assert list(carol) == ["sci", "flat", "deep", "phys"]
    assert pick([carol["sci"], carol["phys"]], "parent", "cluster_share") == [
        (None, None), ("sci", None)]
    assert "which Slurm keeps private" in carol["phys"]["meaning"]
    hidden, absent = (hub.get(f"shares/{name}", "alice", 404)["error"]["message"].replace(name, "")
                      for name in ("sci", "nowhere"))
    assert hidden == absent

    # Nothing that she is shown moves when the rows that she may not see do.
    tell(hub, [row("root", shares=-1), row("phys", "", "root"), *TREE[8:10],
               row("vision", "", "root"), TREE[-1]], PrivateData="jobs,usage")
    assert accounts(hub, "alice", since=T) == alice


def test_a_hub_that_slurm_keeps_in_the_dark_says_so(hub):
    tell(hub, [], PrivateData="usage")
    assert "an operator" in hub.get("shares", "alice", 503)["error"]["message"]


def test_the_command(hub):
    tell(hub)
    text = hub.cli("share", who="alice").stdout
    lines = [line.split() for line in text.splitlines()]
    assert [line[1] for line in lines if line[:1] == ["Account"]] == ["phys,", "vision"]
    assert "Share  20.00% of the cluster, 50.00% of sci" in text and "From the hub, as of" in text
    # On a slow machine the hours come in a table of their own.
    late = "still counting" in text
    assert ("phys alice - 0.5 0.5" if late
            else "alice - 50.00% 75.00% 0.666667 0.400000 0.5 0.5").split() in lines
    assert ("bob - parent 0.00% - 0.600000" + ("" if late else " - -")).split() in lines
    tree = hub.cli("share", "--all", "--no-hours").stdout
    level_fs = {line[0]: line[-1] for line in map(str.split, tree.splitlines()) if line}
    assert "\n   deep " in tree and (level_fs["zero"], level_fs["new"]) == ("0.000000", "-")
    assert max(map(len, lines_on_terminal([BUILD / "sweat", "share", "phys"], 80, SWEAT_HUB=hub.url,
                                          SWEAT_TOKEN=hub.token("admin")))) <= 80

    rows = list(csv.DictReader(io.StringIO(hub.cli("share", "IDLE", "--csv").stdout)))
    assert pick(rows, "account", "user", "level_fs") == [
        ("idle", "", "inf"), ("idle", "bob", "inf")]
    answer = json.loads(hub.cli("share", "--json", "--since", T + 1800, who="bob").stdout)
    assert pick(answer["accounts"], "account") == [("idle",), ("phys",)]
    assert answer["ledger"]["since"] == T + 1800
    assert "dave is in no account" in hub.cli("share", who="dave").stderr

    openapi.conform("Shares", answer)
    openapi.conform("ShareAccount", answer["accounts"][0])


def test_the_shares_do_not_wait_for_a_slow_ledger(hub):
    tell(hub)
    with Relay(hub, "since=") as relay:
        argv = [BUILD / "sweat", "share", "phys", "--hub", relay.url]
        token = hub.token("alice")
        answer = json.loads(run([*argv, "--no-hours", "--json"], SWEAT_TOKEN=token).stdout)
        assert answer["accounts"] and answer["ledger"] is None and not relay.held
        command = subprocess.Popen(argv, stdout=subprocess.PIPE, text=True,
                                   env=environment(SWEAT_TOKEN=token))
        first = ""
        while "still counting" not in first:
            first += next(command.stdout)
        assert "LevelFS 2.000000" in first and "GPU-HOURS" not in first
        relay.let_go.set()
        rest = command.communicate(timeout=60)[0]
    assert command.returncode == 0 and "GPU-hours are from" in rest
    assert [line.split()[:3] for line in rest.splitlines() if line.startswith("phys")] == [
        ["phys", "alice", "-"], ["phys", "alice", "long"]]
    assert "phys alice - 0.5 0.5" in " ".join(rest.split())


def test_bad_questions(hub, tmp_path):
    tell(hub)
    assert "no account 'nope'" in hub.cli("share", "nope", status=1, PATH=tmp_path).stderr
    assert "not both" in hub.cli("share", "sci", "--all", status=2).stderr
    assert "not a time" in hub.cli("share", "--since", "soon", status=2).stderr
    assert "not both" in hub.cli("share", "--since", "1d", "--no-hours", status=2).stderr
    hub.cli("share", "sci", "--since", "2999-01-01", status=2)
    hub.get("shares", status=400, all="maybe")
    assert [len(hub.get("shares", "bob", all=flag)["accounts"]) for flag in (0, 1)] == [
        len(hub.get("shares", "bob", all=flag)["accounts"]) for flag in ("false", "true")]
    tell(hub, [], AccountingStorageType="(null)")
    assert "keeps no accounting" in hub.cli("share", status=1, PATH=tmp_path).stderr


def test_odd_trees_do_no_harm(hub):
    tell(hub, [row("a", parent="b"), row("b", parent="a", shares=PARENT), row("a", parent="a"),
               row("c", "\x1b[2J", norm=INF, raw=1e300), row("")])
    assert list(accounts(hub)) == ["a", "b", "c"]
    assert "\x1b" not in hub.cli("share", "c").stdout


def test_an_unreadable_reply_is_an_error(tmp_path):
    """The commands are stand-ins."""
    for name, reply in (("scontrol", "PrivateData = none"), ("sshare", "root|||")):
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{reply}'\n")
        (tmp_path / name).chmod(0o755)
    assert "line of sshare's: root|||" in run([BUILD / "sweat", "share", "--direct"], 1,
                                              PATH=tmp_path).stderr


def test_the_cost_grows_with_the_tree(hub):
    def cpu_ns():
        with open(f"/proc/{hub.process.pid}/schedstat") as file:
            return int(file.read().split()[0])

    def cost(count):
        """Half of the accounts are in one chain, and the rest side by side."""
        rows = [row("root", shares=-1, raw=1)]
        for i in range(count // 2):
            rows += [row(f"a{i}", "", f"a{i - 2}" if i % 2 and i > 1 else "root", "", 1, 1, 1, 1, 1,
                         NAN, 1), row(f"a{i}", f"u{i}")]
        tell(hub, rows)
        before = cpu_ns()
        assert len(accounts(hub)) == count // 2 + 1
        return cpu_ns() - before
    small, large = cost(3000), cost(24000)
    assert large < 24 * small, (small, large)
