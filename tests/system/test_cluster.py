"""sweat cluster, from written snapshots and from stand-ins for Slurm's commands."""
import csv
import json
import re
import socket
import time

import pytest
import yaml

from harness.frames import job
from harness.hub import Hub
from harness.layout import DAY, GIB, HOUR, bands, classes, push_layout
from harness.process import BUILD, ROOT, lines_on_terminal, run, wait_for

CPU_NODE = dict(gpu_count=0, gpu_type="")
TIERS = [dict(name="short", time_limit=HOUR), dict(name="also", time_limit=HOUR), dict(name="gpu"),
         dict(name="ever", time_limit=-1)]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("hub")).start()
    yield hub
    hub.stop()


def show(hub, nodes, partitions=({},), who="alice", flags=None, **rest):
    push_layout(hub, time.time(), [{"name": f"n{at}", **node} for at, node in enumerate(nodes)],
                partitions, **rest)
    return hub.get("cluster", who, **flags or {})


def test_a_node_counts_once_in_each_band_that_it_accepts(shared):
    answer = show(shared, [dict(partitions="short,also,gpu,ever"), dict(partitions="short,also"),
                           dict(partitions="gpu", gpu_type="a100", gpu_count=2),
                           dict(partitions=""), dict(state="FUTURE")], TIERS)
    assert bands(answer) == {HOUR: {"available": 10}, DAY: {"available": 6}, None: {"available": 4}}
    assert [(band["from"], band["partitions"]) for band in answer["bands"]] == [
        (0, ["short", "also"]), (HOUR, ["gpu"]), (DAY, ["ever"])]
    assert [(row["type"], row["available"]) for row in answer["free"]] == [("a100", 2), ("h100", 8)]
    text = shared.cli("cluster").stdout
    assert re.search(r"0-1h +1h-1d +>1d\nIdle \(available\) +10 +6 +4\n"
                     r" +a100:2, cpu=32, Mem=256000 +2 +2 +-\n"
                     r" +h100:4, cpu=32, Mem=256000 +8 +4 +4\nRunning +0 +0 +0\nDown", text)
    assert re.search(r"From the hub, as of .* ago", text)
    rows = list(csv.DictReader(shared.cli("cluster", "--csv").stdout.splitlines()))
    assert [(row["time_limit"], row["available"]) for row in rows if "h100" in row["type"]] == [
        ("3600", "8"), ("86400", "4"), ("", "4")]
    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    for name, item in (("Cluster", answer), ("ClusterType", answer["types"][0]),
                       ("ClusterAmounts", answer["types"][0]["bands"][0])):
        assert set(item) == set(schemas[name]["properties"])


ONE_JOB = dict(state="MIXED", cpus_allocated=8, gpus_allocated="2")


@pytest.mark.parametrize("node, gpus, whole", [
    ({}, dict(available=4), "available"),
    (ONE_JOB, dict(available=3, running=1), "running"),
    (dict(ONE_JOB, gpus_allocated="", gpus_used=3), dict(available=1, running=3), "running"),
    (dict(ONE_JOB, cpus_allocated=32), dict(stranded=3, running=1), "running"),
    (dict(ONE_JOB, cpus_allocated=30, cpus_specialized=2), dict(stranded=3, running=1), "running"),
    (dict(ONE_JOB, memory_allocated=255500 << 20), dict(stranded=3, running=1), "running"),
    (dict(ONE_JOB, state="MIXED,DRAIN"), dict(down=3, running=1), "running"),
    (dict(ONE_JOB, state="MIXED,PLANNED"), dict(reserved=3, running=1), "running"),
    (dict(ONE_JOB, state="MIXED,COMPLETING"), dict(reserved=3, running=1), "running"),
    (dict(state="IDLE,COMPLETING"), dict(reserved=4), "running"),
    (dict(ONE_JOB, owner="bob"), dict(reserved=3, running=1), "running"),
    (dict(ONE_JOB, owner="alice"), dict(available=3, running=1), "running"),
    (dict(state="IDLE,DRAIN,RESERVED"), dict(down=4), "down"),
    (dict(state="IDLE,NOT_RESPONDING"), dict(down=4), "down"),
    (dict(state="IDLE,POWERING_DOWN"), dict(down=4), "down"),
    (dict(state="IDLE,POWERED_DOWN"), dict(available=4), "available"),
    (dict(state="IDLE,MAINTENANCE"), dict(reserved=4), "reserved"),
    (dict(state="IDLE,RESERVED"), dict(reserved=4), "reserved"),
])
def test_the_class_of_a_node_and_its_gpus(shared, node, gpus, whole):
    answer = show(shared, [node])
    assert bands(answer)[DAY] == classes(answer["free"][0]) == gpus
    assert ("must boot" in str(answer["notes"])) == ("POWERED_DOWN" in node.get("state", ""))
    assert bands(shared.get("cluster", unit="nodes"))[DAY] == {whole: 1}
    assert bands(shared.get("cluster", jobs="whole"))[DAY] == {whole: 4}


def test_parts_and_units(shared):
    busy = dict(CPU_NODE, state="MIXED", cpus_allocated=8, memory=64 * GIB)
    answer = show(shared, [{}, dict(busy, memory_allocated=16 * GIB, cpus_specialized=2),
                           dict(busy, memory_allocated=64 * GIB),
                           dict(CPU_NODE, memory=1024 * GIB, memory_specialized=24 * GIB)])
    assert (answer["part"], answer["jobs"], answer["unit"]) == ("gpu", "all", "gpus")
    for flags, expected in (
            (dict(part="all"), dict(available=2, running=2)),
            (dict(part="cpu", unit="cores"), dict(available=22, running=16, stranded=24)),
            (dict(part="cpu", unit="memory"), dict(available=48 * GIB, running=80 * GIB)),
            (dict(part="largemem", unit="memory"), dict(available=1000 * GIB))):
        assert bands(shared.get("cluster", **flags)) == {DAY: expected}
    assert re.search(r"^GiB of memory of large-memory nodes.*Idle \(available\) +1000\n",
                     shared.cli("cluster", "--part=largemem", "--unit=memory").stdout, re.S)
    answer = show(shared, [CPU_NODE])
    assert (answer["part"], answer["unit"], answer["free"]) == ("all", "nodes", [])
    assert "have no GPU nodes" in shared.cli("cluster", "--part", "gpu").stdout


def test_partitions_that_are_closed_hidden_or_exclusive(shared):
    partitions = [dict(name="gpu", allow_qos="high"),
                  dict(name="long", time_limit=7 * DAY, state="DRAIN"),
                  dict(name="whole", time_limit=2 * DAY, is_exclusive=1),
                  dict(name="secret", time_limit=9 * DAY, is_hidden=1),
                  dict(name="booked", time_limit=8 * DAY, needs_reservation=1)]
    answer = show(shared, [dict(ONE_JOB, partitions="gpu,long,whole"), dict(partitions="whole"),
                           dict(partitions="secret,booked")], partitions)
    assert bands(answer) == {DAY: dict(available=7, running=1),
                             2 * DAY: dict(available=4, running=4),
                             7 * DAY: dict(down=3, running=1)}
    assert answer["notes"] == ["No new job can start in: long (DRAIN).",
                               "Counted, but not open to everybody: gpu."]
    assert bands(shared.get("cluster", jobs="shared")) == {
        DAY: dict(available=3, running=1), 7 * DAY: dict(down=3, running=1)}
    assert bands(shared.get("cluster", partition="secret")) == {9 * DAY: dict(available=4)}
    both = json.loads(shared.cli("cluster", "-p", "secret", "-p", "gpu", "--json").stdout)
    assert list(bands(both)) == [DAY, 9 * DAY]


TREE = [dict(account="root"), dict(account="sci", parent="root"),
        dict(account="phys", parent="sci"), dict(account="phys", user="alice"),
        dict(account="nlp", parent="root"), dict(account="nlp", user="alice", partition="gpu"),
        dict(account="art", parent="root"), dict(account="art", user="alice", partition="other"),
        dict(account="unseen", user="bob")]


@pytest.mark.parametrize("who, version, lists, available, note", [
    ("alice", "22.05.8", dict(allow_accounts="x,nlp", deny_accounts="nlp"), 8, None),
    ("alice", "22.05.8", dict(allow_accounts="art"), 4, None),
    ("alice", "22.05.8", dict(deny_accounts="phys"), 8, None),
    ("alice", "22.05.8", dict(deny_accounts="phys,nlp"), 4, None),
    ("alice", "22.05.8", dict(allow_accounts="sci"), 4, None),
    ("alice", "24.05.1", dict(allow_accounts="sci"), 8, None),
    ("alice", "24.05.1", dict(deny_accounts="sci,nlp"), 4, None),
    ("alice", "23.02.7", dict(allow_accounts="sci"), 8, "not known whether yours"),
    ("alice", None, dict(allow_accounts="art"), 4, None),
    ("bob", "24.05.1", dict(allow_accounts="sci"), 8, "not known whether yours"),
    ("carol", "22.05.8", dict(allow_accounts="sci"), 8, "yours are not known: gpu.")])
def test_a_partition_for_certain_accounts(shared, who, version, lists, available, note):
    answer = show(shared, [dict(partitions="gpu"), dict(partitions="gpu,all")],
                  [lists, dict(name="all")], who, version=version, shares=TREE)
    assert bands(answer) == {DAY: dict(available=available)}
    assert [note in text for text in answer["notes"]] == [True] * bool(note)
    assert shared.get("overview", who)["free"] == answer["free"]
    named = shared.get("cluster", who, partition="gpu")
    assert bands(named) == {DAY: dict(available=8)}
    assert ("Counted, but not open to everybody: gpu." in named["notes"]) == (available == 4)


def test_a_partition_whose_jobs_share_no_node_with_other_users(shared):
    nodes = [dict(ONE_JOB, partitions="gpu,own", owner=owner) for owner in ("", "alice", "bob")]
    answer = show(shared, nodes, [{}, dict(name="own", time_limit=2 * DAY, is_exclusive_user=1)])
    assert bands(answer) == {DAY: dict(available=6, running=3, reserved=3),
                             2 * DAY: dict(available=3, running=6, reserved=3)}
    assert answer["notes"] == ["1 node is kept for another user's jobs alone."]


def test_a_stuck_directory_of_users_does_not_hold_up_the_hub(new_hub, tmp_path):
    stuck = tmp_path / "stuck"
    stuck.touch()
    hub = new_hub.start(env=dict(LD_PRELOAD=BUILD / "tests" / "slow-directory.so",
                                 DIRECTORY_STUCK=stuck))
    answer = show(hub, [dict(partitions="gpu,ours,theirs")], [
        {}, dict(name="ours", allow_groups="daemon", time_limit=2 * DAY),
        dict(name="theirs", allow_groups="bin", time_limit=3 * DAY)], who="daemon")
    assert list(bands(answer)) == [DAY] and "looking up your groups" in answer["notes"][0]
    stuck.unlink()
    wait_for(lambda: not hub.get("cluster", "daemon")["notes"], what="the groups")
    stuck.touch()
    assert list(bands(hub.get("cluster", "daemon"))) == [DAY, 2 * DAY]
    assert list(bands(hub.get("cluster", "bin"))) == [DAY]
    hub.stop()


def test_reservations_hold_for_the_bands_that_would_meet_them(shared):
    now = int(time.time())
    nodes = [dict(partitions="short,gpu,ever")] * 4
    reservations = [
        dict(name="later\x1b[2J", nodes="n1", start=now + 2 * HOUR, end=now + DAY, users="bob"),
        dict(name="now", nodes="n0", start=now - 9, end=now + HOUR, users="root", flags="MAINT"),
        dict(name="far", nodes="n[1-2]", start=now + 9 * DAY, end=now + 10 * DAY, users="alice"),
        dict(name="over", nodes="n3", start=now - HOUR, end=now - 9),
        dict(name="licences", start=now - HOUR, end=now + HOUR)]
    answer = show(shared, nodes, TIERS, reservations=reservations)
    assert [band["reserved"] for band in bands(answer).values()] == [4, 8, 12]
    assert classes(answer["free"][0]) == dict(available=12, reserved=4)
    assert [(item["name"][:5], item["active"]) for item in answer["reservations"]] == [
        ("now", True), ("later", False), ("far", False)]
    text = shared.cli("cluster").stdout
    assert "Maintenance now has 1 of these nodes until" in text and "\x1b" not in text

    answer = show(shared, nodes, TIERS, reservations=reservations, private="reservations")
    assert [band["reserved"] for band in bands(answer).values()] == [4, 4, 12]
    assert [item["name"] for item in answer["reservations"]] == ["far"]
    assert "reservations private" in answer["notes"][0]
    assert len(shared.get("cluster")["reservations"]) == 3


def test_many_limits_fit_a_narrow_terminal(shared):
    partitions = [dict(name=f"p{days}", time_limit=days * DAY) for days in range(1, 25)]
    show(shared, [dict(partitions=",".join(f"p{day}" for day in range(1, days + 1)))
                  for days in range(12, 25)], partitions)
    lines = lines_on_terminal([BUILD / "sweat", "cluster"], 80, SWEAT_HUB=shared.url,
                              SWEAT_TOKEN=shared.token("alice"), NO_COLOR="1")
    assert max(map(len, lines)) <= 80
    assert re.findall(r"\b\d+d?-\d+d", "\n".join(lines)) == ["0-12d"] + [
        f"{days}d-{days + 1}d" for days in range(12, 24)]
    assert [int(word) for line in lines if line.startswith("Total")
            for word in line.split()[1:]] == list(range(52, 0, -4))


@pytest.mark.parametrize("flags, status, cause", [
    ("--part big", 2, "cpu,largemem,gpu,all"), ("--unit=", 2, "'' is not one of nodes,cores"),
    ("--partition=", 1, "no partition ''"),
    ("--part cpu --unit gpus", 2, "have GPUs"), ("--partition gpu,gup", 1, "no partition 'gup'")])
def test_a_bad_question_names_the_cause(shared, tmp_path, flags, status, cause):
    show(shared, [{}])
    assert cause in shared.cli("cluster", *flags.split(), status=status, PATH=tmp_path).stderr


def test_what_the_agents_add(hub):
    assert "no data from Slurm" in hub.get("cluster", status=503)["error"]["message"]
    now = int(time.time()) // 10 * 10
    nodes = [dict(name="n0", state="MIXED", cpus_allocated=2, gpus_allocated="0,1"),
             dict(name="n1", **ONE_JOB)]
    card = {"gpu.mem_total": 80 * GIB, "gpu.util": 0}
    hub.feed("n0", now - 600, now + 10, lambda at: [{**card, "gpu.util": 95}, card, card,
                                                    {"gpu.lost": 1}])
    push_layout(hub, now, nodes, queue=[job(1, now - 600, [("n0", 0), ("n0", 1)])],
                reservations=None, private=None)
    hub.report(1, lambda report: "idle" in report["states"])
    answer = hub.get("cluster", "bob")
    assert bands(answer) == {DAY: dict(available=4, running=3, down=1)}
    assert answer["in_use"] == dict(working=1, idle=1, unknown=1)
    assert answer["free"][0]["gpu_memory"] == 80 * GIB
    assert hub.get("overview", "bob")["free"] == answer["free"]
    assert hub.get("cluster", "bob", partition="gpu")["in_use"] is None
    text = hub.cli("cluster").stdout
    assert "Mem=256000 (80 GiB)" in text and "1 working, 1 idle, 1 unknown" in text
    assert "Reservations could not be read" in text
    assert "Reservations could not be read" in hub.cli("cluster", "--csv").stderr


COMMAND = """#!/bin/sh
case "${0##*/} $*" in
squeue*) echo '{"jobs": []}'; exit ;;
*partitions) reply=partitions ;;
*partition) reply=lines ;;
*nodes) reply=nodes ;;
*config) reply=config ;;
*reservation) reply=reservations ;;
esac
exec /bin/cat "${0%/*}/$reply"
"""


def without_hub(folder, *flags, status=0, **replies):
    """Stand-ins for Slurm's commands give the replies, and fail for those that are missing."""
    for name, text in dict(replies, squeue=COMMAND, scontrol=COMMAND).items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = run([BUILD / "sweat", "cluster", "--json", *flags], status, PATH=folder,
                     SWEAT_HUB=f"http://127.0.0.1:{closed.getsockname()[1]}", SWEAT_TOKEN="any")
    return result.stderr if status else json.loads(result.stdout)


def test_mixed_types_slices_and_shards_straight_from_slurm(tmp_path):
    nodes = [dict(name=name, state=["MIXED"], cpus=8, alloc_cpus=1, real_memory=1000, gres=gres,
                  gres_used=used, partitions=["p"]) for name, gres, used in (
        ("a", "gpu:a100:1(S:0),gpu:1g.5gb:7(S:1)", "gpu:a100:0(IDX:N/A),gpu:1g.5gb:2(IDX:0,4)"),
        ("b", "gpu:t4:2,shard:t4:8", "gpu:t4:0(IDX:N/A),shard:t4:2(1/4,1/4)"),
        ("c", "gpu:l4:2,shard:8", "gpu:l4:0(IDX:N/A),shard:1"), ("d", "gpu:4", "gpu:3"))]
    replies = dict(nodes=json.dumps({"nodes": nodes}), partitions=json.dumps({"partitions": [
        {"name": "p", "partition": {"state": ["UP"]}, "maximums": {"time": 60}}]}))
    answer = without_hub(tmp_path, **replies)
    assert {row["type"]: (row["available"], row["total"]) for row in answer["free"]} == {
        "1g.5gb": (5, 7), "a100": (1, 1), "t4": (0, 2), "l4": (1, 2), "gpu": (1, 4)}
    assert answer["types"][0]["name"] == "1g.5gb:7+a100:1, cpu=8, Mem=1000"
    assert (answer["source"], answer["in_use"]) == ("slurm", None)
    assert "could not be read" in answer["notes"][0] and "any shard" in answer["notes"][2]
    assert "which partitions are hidden" in answer["notes"][1]

    for text, is_read in (("ReservationName=r StartTime=Tomorr EndTime=9 Nodes=a", False),
                          ("", False), ("No reservations in the system\n", True)):
        answer = without_hub(tmp_path, reservations=text)
        assert bool(answer["reservations_read"]["time"]) == is_read
    assert without_hub(tmp_path, lines="PartitionName=p Hidden=YES\n")["bands"] == []
    assert "hidden" not in str(without_hub(tmp_path, lines="PartitionName=p Hidden=NO\n")["notes"])


@pytest.mark.parametrize("most, is_open", [
    (0, False), (dict(set=True, infinite=False, number=0), False), (1, True), (None, True),
    (dict(set=False, infinite=True, number=0), True), (dict(set=False, number=0), True)])
def test_max_nodes_of_0_takes_no_job(tmp_path, most, is_open):
    node = dict(name="a", state=["IDLE"], cpus=8, real_memory=9000, gres="gpu:4", partitions=["p"])
    partition = dict(name="p", partition={"state": ["UP"]}, maximums=dict(time=60, nodes=most))
    answer = without_hub(tmp_path, nodes=json.dumps({"nodes": [node]}),
                         partitions=json.dumps({"partitions": [partition]}))
    assert bands(answer) == {HOUR: {"available" if is_open else "down": 4}}
    assert ("No new job can start in: p (MaxNodes=0)." in answer["notes"]) != is_open


@pytest.mark.parametrize("release", ["24.05_v0.0.41", "24.11_v0.0.42", "25.11_v0.0.44"])
def test_recorded_replies(corpus, tmp_path, release):
    folder = corpus / "slurm" / "rackslab_Slurm-web" / release
    replies = {name: (folder / f"slurm-{name}.json").read_text()
               for name in ("nodes", "partitions")}
    nodes = json.loads(replies["nodes"])["nodes"]
    limits = {item["name"]: item["maximums"]["time"]["number"] * 60 or float("inf")
              for item in json.loads(replies["partitions"])["partitions"]}
    found = bands(without_hub(tmp_path, "--part", "all", **replies))
    assert [limit or float("inf") for limit in found] == sorted(set(limits.values()))
    for limit, amounts in found.items():
        states = [node["state"] for node in nodes
                  if max(map(limits.get, node["partitions"])) >= (limit or float("inf"))]
        assert sum(amounts.values()) == len(states)
        assert amounts["available"] == states.count(["IDLE"])
    for path in folder.glob("slurm-node-with-gpus*mixed.json"):
        row, = without_hub(tmp_path, nodes=path.read_text())["free"]
        assert classes(row) == dict(available=3, running=1)
