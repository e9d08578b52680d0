"""The list of jobs, and job ids. The scheduler here is simulated."""
import contextlib
import fcntl
import json
import os
import sqlite3
import struct
import subprocess
import termios
import time

import pytest

from harness.frames import ended, job
from harness.hub import hours_ago
from harness.process import BUILD, environment, wait_for

T = hours_ago(6)


def ids(hub, *flags, who="admin"):
    return [row["id"] for row in json.loads(hub.cli("jobs", "--json", *flags, who=who).stdout)]


@pytest.fixture
def cluster(hub):
    hub.feed("n1", T, T + 1200, lambda at: [{"gpu.util": util} for util in (90, 0, 40, 0)])
    running = [
        job(9, T, [("n1", 0)], name="zebra"),
        job(10, T + 100, [("n1", 1)], user="bob", uid=1002, account="nlp", partition="long"),
        job(21, T, [("n1", 2)], array_id=20, array_task=0),
        job(22, T, [("n1", 3)], array_id=20, array_task=1),
        job(30, T, nodes="c1", het_id=30), job(31, T, nodes="c2", het_id=30, het_offset=1),
    ]
    waiting = [job(20, 0, submit=T, state="PENDING", array_id=20, array_waiting="2-9%2",
                   gpu_count=1, partition="gpu,debug")]
    old = ended(job(3, T - 200000, nodes="c1"), T - 190000, "FAILED")
    hub.poll(T + 1200, *running, *waiting, history=[old])
    hub.states(20, {"light": 1200, "idle": 1200})
    return hub


def test_an_array_is_one_row_unless_asked(cluster):
    assert ids(cluster) == ["9", "10", "20", "30+0", "30+1"]
    assert ids(cluster, "--expand")[2:5] == ["20_0", "20_1", "20_[2-9%2]"]
    row = cluster.get("jobs")["items"][2]
    assert (row["tasks"], row["state"], row["util_mean"]) == (
        {"RUNNING": 2, "PENDING": 8}, "RUNNING", 20)
    assert "20 (10 tasks)" in cluster.cli("jobs").stdout


def test_every_form_of_id(cluster):
    for typed, meant in (("20_1", "20_1"), ("22", "20_1"), ("20_7", "20_[2-9%2]"), ("20", "20"),
                         ("20_[2-9%2]", "20_[2-9%2]"), ("30+1", "30+1"), ("31", "30+1"),
                         (f"test:21:{T}", "20_0")):
        assert json.loads(cluster.cli("job", typed, "--json").stdout)["id"] == meant
    assert cluster.request("GET", "/api/v1/jobs/30+1")[1]["id"] == "30+1"
    assert cluster.request("GET", "/api/v1/query?metric=cpu.util&job=30+1")[0] == 200
    assert [part["id"] for part in cluster.get("jobs/30")["parts"]] == ["30+0", "30+1"]
    assert [set(points.values()) for points in cluster.series("gpu.util", job="20_0")] == [{40}]
    for missing in ("20_10", "30+2", "9_0", "99"):
        assert f"there is no job {missing}" in cluster.cli("job", missing, status=1).stderr
    for bad in ("x", "1_", "1+x", "0", "1.2"):
        assert "is not a job id" in cluster.cli("job", bad, status=2).stderr


def test_filters(cluster):
    assert ids(cluster, "--user", "bob") == ids(cluster, "--account", "nlp") == ["10"]
    assert ids(cluster, "-p", "long", "-p", "debug") == ["10", "20"]
    assert ids(cluster, "--state", "pd", "--expand") == ["20_[2-9%2]"]
    assert ids(cluster, "--verdict", "idle", "--expand") == ["10", "20_1"]
    assert ids(cluster, "--node", "c[2-5]") == ["30+1"]
    assert ids(cluster, "--since", "7d", "--state", "failed,timeout") == ["3"]
    assert ids(cluster, "--since", "7d", "--until", T - 1) == ["3"]
    assert ids(cluster, "--until", time.strftime("%FT%T", time.gmtime(T + 50))) == [
        "9", "20", "30+0", "30+1"]
    for flag, value, cause in (("--state", "idle", "it is a verdict"), ("--user", "", "empty"),
                               ("--verdict", "busy", "not a verdict"), ("--sort", "x", "one of"),
                               ("--since", "2026-02-31", "not a time"), ("--node", "a[", "nodes")):
        assert cause in cluster.cli("jobs", flag, value, status=2).stderr
    assert "unknown parameter 'usr'" in cluster.get("jobs", status=400, usr="a")["error"]["message"]


def test_sorting(cluster):
    assert ids(cluster, "--sort", "util") == ["10", "20", "9", "30+0", "30+1"]
    assert ids(cluster, "--sort", "lost", "--limit", "2") == ["20", "10"]
    assert ids(cluster, "--sort", "name", "--reverse")[0] == "9"


@pytest.mark.parametrize("order", [{}, {"sort": "name", "reverse": "true"}, {"sort": "lost"}])
def test_pages_give_every_job_once_while_the_queue_changes(hub, order):
    queue = [job(number, 0, submit=T, state="PENDING", name=f"é{number % 7}")
             for number in range(100, 150)]
    hub.poll(T, *queue)
    seen, cursor = [], ""
    while cursor is not None:
        page = hub.get("jobs", limit=7, cursor=cursor, **order)
        seen += [int(row["id"]) for row in page["items"]]
        cursor = page["next"]
        queue.append(job(len(queue) - 49, 0, submit=T, state="PENDING"))
        hub.poll(T, *queue)
    assert sorted(number for number in seen if number >= 100) == list(range(100, 150))


def test_the_command_follows_pages(hub):
    hub.poll(T, *(job(number, 0, submit=T, state="PENDING") for number in range(1, 5202)))
    assert ids(hub) == [str(number) for number in range(1, 5202)]


def test_a_requeued_task_stays_in_its_array_and_a_reused_id_does_not(hub):
    tasks = [job(21 + task, T, nodes="c1", array_id=20, array_task=task) for task in (0, 1)]
    again = {**tasks[0], "submit": T + 50, "start": T + 60, "restarts": 1}
    hub.poll(T + 10, *tasks)
    hub.poll(T + 70, again, tasks[1])
    hub.poll(T + 100, ended(again, T + 90), ended(tasks[1], T + 90, "FAILED"))
    hub.poll(T + 9000, job(21, T + 8000, nodes="c1", array_id=20, array_task=0))
    assert [(row["state"], row["tasks"]) for row in hub.get("jobs")["items"]] == [
        ("FAILED", {"COMPLETED": 1, "FAILED": 1}), ("RUNNING", {"RUNNING": 1})]
    assert len(hub.get("jobs/20")["parts"]) == 1


def test_a_task_requeued_while_the_hub_was_away_stays_in_its_array(hub):
    first, other = (job(21 + task, T, nodes="c1", array_id=20, array_task=task) for task in (0, 1))
    hub.poll(T + 900, history=[ended(first, T + 100, "NODE_FAIL"), ended(other, T + 500),
                               ended(first, T + 800, submit=T + 101, start=T + 300)])
    assert [part["id"] for part in hub.get("jobs/20")["parts"]] == ["20_0", "20_0", "20_1"]


def test_a_job_that_vanishes_has_ended_until_accounting_says_how(hub):
    running = job(1, T, nodes="c1")
    hub.poll(T + 10, running)
    hub.poll(T + 900)
    assert [hub.get("jobs/1")[key] for key in ("state", "end", "verdict")] == [
        "ENDED", T + 10, None]
    resized = ended(running, T + 500, "TIMEOUT", submit=T + 5, start=T + 5)
    hub.poll(T + 910, history=[resized])
    assert [(row["state"], row["start"], row["end"]) for row in hub.get("jobs")["items"]] == [
        ("TIMEOUT", T, T + 500)]


def test_odd_names_stay_text_in_every_format(hub):
    names = [b"=1+1", b"@x", b"a,\"b\"\r\n", b"\x1b]0;title\x07", b"\xc2\x9b31m", b"\xff\xfe",
             "\u202egpj.exe".encode(), b"x" * 1000]
    hub.poll(T, *(job(number + 1, T, nodes="c1", name=name) for number, name in enumerate(names)))
    assert [row["name"] for row in json.loads(hub.cli("jobs", "--json").stdout)] == [
        name.decode(errors="replace") for name in names]
    table, csv = hub.cli("jobs").stdout, hub.cli("jobs", "--csv").stdout
    reports = "".join(hub.cli("job", number + 1).stdout for number in range(len(names)))
    for text in (table, csv, reports, hub.cli("jobs", LC_ALL="C").stdout):
        assert text.replace("\n", "").isprintable()
    assert len(table.splitlines()) == len(names) + 1 and max(map(len, table.splitlines())) < 160
    assert ",'=1+1," in csv and ",'@x," in csv and ',"a,""b""\\u000d\n",' in csv


def in_terminal(hub, *words, **env):
    """What a terminal of 80 columns is sent."""
    reader, writer = os.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    with open(writer, "wb") as terminal:
        subprocess.run([BUILD / "sweat", *words], stdout=terminal, check=True, timeout=60,
                       env=environment(SWEAT_HUB=hub.url, SWEAT_TOKEN=hub.token("admin"),
                                       TERM="xterm", **env))
    text = b""
    with open(reader, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while block := screen.read(4096):
            text += block
    return text.decode()


def test_a_terminal_gets_colours_and_lines_that_fit(cluster):
    cluster.poll(T + 1210, job(123456789, T, [("n9", 0)], name="a-rather-long-name" * 3,
                               user="longusername", state="OUT_OF_MEMORY", end=T + 900))
    cluster.states(123456789, {"unknown": 900})
    assert "\x1b[32mworking" in in_terminal(cluster, "jobs")
    listing = in_terminal(cluster, "jobs", NO_COLOR=1)
    assert "a-rathe..." in listing and "VERDICT" in listing and "\x1b" not in listing
    report = in_terminal(cluster, "job", "123456789", NO_COLOR=1).splitlines()
    assert max(map(len, listing.splitlines() + report[1:])) <= 80


def wait_for_briefs(hub):
    wait_for(lambda: not hub.sql("SELECT count(*) FROM briefs WHERE body IS NULL"), what="briefs")


def test_the_list_is_the_same_with_briefs_as_without(hub):
    hub.feed("n1", T, T + 1200, lambda at: [{"gpu.util": util} for util in (90, 0, 40, 0)])
    running = [job(1, T, [("n1", 0)], name="zebra", qos="high", gpu_type="h100", interactive=1),
               job(2, T + 100, [("n1", 1, 0.5)], user="bob", uid=1002, account="nlp"),
               *(job(21 + task, T, [("n1", 2 + task)], array_id=20, array_task=task, qos="low",
                     interactive=1, cpu_count=3, gpu_type="a100") for task in (0, 1)),
               job(31, T, nodes="c[1-3]", het_id=30, het_offset=1, partition="long")]
    hub.poll(T + 600, *running)
    over = [ended(one, T + 1200, "FAILED", exit_code=one["job_id"]) for one in running]
    hub.poll(T + 1300, history=over)
    wait_for_briefs(hub)
    queries = [{"sort": key} for key in "submit start elapsed gpus util lost name verdict".split()]
    queries += [{"expand": "true", "reverse": "true"}, {"node": "c2"}, {"search": "30+1 long"},
                {"verdict": "idle"}, {"account": "nlp"}, {"who": "bob"}]

    def answers():
        return [hub.get("jobs", since=T, timeline="true", **query)["items"] for query in queries]
    with_briefs = answers()
    array, = hub.get("jobs", search="20")["items"]
    assert array.items() <= hub.get("jobs/20").items()
    assert (array["states"], array["util_mean"]) == ({"light": 1200, "idle": 1200}, 20)
    assert all(with_briefs)

    hub.stop()
    with contextlib.closing(sqlite3.connect(hub.data / "sweat.db")) as store, store:
        store.execute("UPDATE briefs SET body = substr(body, 1, 50)")
    hub.start()
    assert answers() == with_briefs


def test_the_list_follows_what_is_learnt_after_a_job_was_judged(hub):
    def listed(**query):
        return [row["id"] for row in hub.get("jobs", **query)["items"]]
    running = job(1, T, [("n1", 0)])
    hub.feed("n1", T, T + 300, lambda at: [{"gpu.util": 90}])
    hub.poll(T + 1200, running)
    hub.poll(T + 1300)
    wait_for_briefs(hub)
    assert listed(state="ended", verdict="working") == ["1"]
    hub.poll(T + 1400, history=[ended(running, T + 1250, "TIMEOUT")])
    assert (listed(state="ended"), listed(state="timeout", since=T + 1220)) == ([], ["1"])
    wait_for_briefs(hub)
    hub.feed("n1", T + 300, T + 1250, lambda at: [{"gpu.util": 0}])
    hub.states(1, {"working": 300, "idle": 950})
    wait_for_briefs(hub)
    assert (listed(verdict="working"), listed(verdict="idle")) == ([], ["1"])


def test_a_timeline_has_each_gpus_states(hub):
    hub.feed("n1", T, T + 4200, lambda at: [{"gpu.util": 90}, {"gpu.util": 90 * (at < 3000)}])
    hub.poll(T + 4200, job(1, T, [("n1", 0), ("n1", 1)]), job(2, 0, submit=T, state="PENDING"))
    hub.states(1, {"working": 7200, "idle": 1200})

    def spans(**query):
        return {gpu["name"]: [(span["start"] - T, span["end"] - T, span["state"])
                              for span in gpu["spans"]]
                for gpu in hub.get("timelines/1", "alice", **query)["items"]}
    assert spans() == {"n1:0": [(0, 4200, "working")],
                       "n1:1": [(0, 3000, "working"), (3000, 4200, "idle")]}
    assert spans(points=5, cursor=1) == {"n1:1": [(0, 2700, "working"), (2700, 4500, "idle")]}
    assert spans(since=T + 3300, until=T + 9000, limit=1) == {"n1:0": [(3300, 4200, "working")]}
    assert spans(until=T - 100) == {"n1:0": [], "n1:1": []}
    assert hub.get("timelines/1", limit=1)["next"] == "1"
    assert hub.get("timelines/2")["items"] == []
    assert "that you may see" in hub.get("timelines/1", "bob", 404)["error"]["message"]
