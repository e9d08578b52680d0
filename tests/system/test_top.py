"""`sweat top`, driven in tmux, and what it asks of the hub."""
import os
import re
import signal
import socket
import time

import pytest

from harness.agent import Driver
from harness.frames import ended, job, raw_record, record, seal, streams
from harness.hub import Hub
from harness.process import BUILD, run, wait_for
from harness.relay import Relay
from harness.screen import Screen

HOSTILE = "\x1b[2J\x1b]0;owned\x07\u202e\n%s%n"
WIDE = "模型訓練" * 12
WORK = {"gpu.util": 96, "gpu.mem_activity": 40, "gpu.power": 560, "gpu.power_limit": 700}
REST = {**WORK, "gpu.util": 0, "gpu.mem_activity": 0, "gpu.power": 90}
LENIENT = {"poll": "off", "interval": "10m"}


def tell_partitions_and_shares(hub, now):
    body = record(1, 4 | 16 | 64, now * 1000 + 1, 0) + record(5, "gpu", "UP", "c1,n[1-3]", 86400)
    body += record(7, "PrivateData", "none") + record(7, "PriorityType", "priority/multifactor")
    for account, user, parent in (("root", "", ""), ("speech", "", "root"), ("speech", "bob", ""),
                                  ("vision", "", "root"), ("vision", "alice", "")):
        body += record(9, account, user, "", parent, 1, .5, .5, 100., .5, .5, 1.)
    hub.push(seal(record(1, next(streams), 0, now * 1000, 1000, "") + raw_record(6, body)),
             who="scheduler")


def populate(hub):
    """Job 1 works, and job 2 stopped after 10 of its 30 minutes."""
    now = int(time.time()) // 10 * 10
    start = now - 1800
    hub.feed("n1", start, now, lambda at: [WORK, WORK if at < 600 else REST])
    running = [job(1, start, [("n1", 0)], name="steady"),
               job(2, start, [("n1", 1)], name="stopped", user="bob", uid=1002, account="speech"),
               job(3, start, name=HOSTILE, nodes="c1"), job(4, start, name=WIDE, nodes="c1")]
    waiting = [job(5, 0, submit=start, state="PENDING", reason="Resources", name="next"),
               job(6, 0, submit=start, state="PENDING", reason="JobArrayTaskLimit", name="sweep",
                   array_id=6, array_waiting="3-9")]
    over = [ended(job(7, start, array_id=6, array_task=1), start + 5),
            ended(job(8, start, array_id=6, array_task=2), start + 5),
            ended(job(9, start, name="crashed"), start + 5, "FAILED"),
            ended(job(10, now - 90010), now - 90000)]
    hub.poll(now, *running, *waiting, history=over, nodes=[
        dict(name="c1", state="MIXED", gpu_count=0, gpu_type="", cpus_allocated=8),
        dict(name="n1", state="MIXED", cpus_allocated=2, gpus_allocated="0,1"),
        dict(name="n2"), dict(name="n3", state="IDLE,DRAIN", reason="bad fan")])
    tell_partitions_and_shares(hub, now)
    hub.report(1, lambda report: report["state_now"] == "working")
    hub.report(2, lambda report: report["state_now"] == "idle")
    return hub


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("top")).start(slurm=LENIENT)
    yield populate(hub)
    hub.stop()


@pytest.fixture
def top():
    screens = []

    def start(hub, *flags, who="admin", size=(80, 24), **env):
        """hub is a Hub, or a URL; with that, who is the token itself."""
        url, token = (hub, who) if isinstance(hub, str) else (hub.url, hub.token(who))
        screens.append(Screen([BUILD / "sweat", "top", "--hub", url, "-i1", *flags], size,
                              SWEAT_TOKEN=token, **env))
        return screens[-1]
    yield start
    for screen in screens:
        screen.close()


@pytest.fixture
def no_hub():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


def ids(text):
    return re.findall(r"^[ >](\d+(?:_\S+)?) +(?:alice|bob) ", text, re.M)


def lists(screen, *expected):
    wait_for(lambda: ids(screen.text()) == list(expected), what=f"the jobs {expected}")


def test_the_status_counts_ended_jobs_and_allocations(cluster):
    status = cluster.get("status", who="alice")
    assert status["jobs"] == {"RUNNING": 4, "PENDING": 8}
    assert status["jobs_ended"] == {"COMPLETED": 2, "FAILED": 1}
    assert status["allocation"] == {"cpu_count": 128, "cpus_allocated": 10, "gpu_count": 6,
                                    "gpus_allocated": 2}


def test_the_totals_follow_the_scheduler(hub):
    assert hub.get("status")["allocation"] == {} == hub.get("status")["jobs_ended"]
    now = int(time.time())
    hub.poll(now, job(1, now - 9, [("n1", 0, 0.5)]), job(2, now - 9, [("n1", 0, 0.5)]),
             ended(job(3, now - 9), now - 1), nodes=[dict(name="n1")])
    status = hub.get("status")
    assert status["allocation"]["gpus_allocated"] == 1 and status["jobs_ended"] == {"COMPLETED": 1}


def test_the_hub_searches_sorts_and_traces_jobs(cluster):
    def found(**parameters):
        return [item["id"] for item in cluster.get("jobs", **parameters)["items"]]
    assert found(search="SPEECH idle") == ["2"] and found(search="speech working") == []
    assert found(search="resources") == ["5"] and found(search="bob", who="alice") == []
    assert found(sort="now")[:2] == ["2", "1"]
    page = cluster.get("jobs", state="running", timeline="true", limit=3)
    assert page["total"] == 4
    steady, stopped, without_gpus = (item["util_timeline"] for item in page["items"])
    assert set(steady) == {96} and (stopped[0], stopped[-1]) == (96, 0) and not any(without_gpus)
    assert stopped == cluster.get("jobs/2")["gpus"][0]["util_timeline"]


def test_jobs_and_totals(top, cluster):
    screen = top(cluster)
    screen.shows(r"4 running, 8 pending; in 24 h 2 completed, 1 ended otherwise",
                 r"2/6 allocated .* 10/128 allocated", r"# 1 working +\. 1 idle", r"hub \ds ago",
                 r"^>2 +bob +stopped +1 +30m idle +32% █+.?▁+ +0\.3h",
                 r"^ 1 +alice +steady +1 +30m working +96% █+ +0\.0h",
                 r"^ 6_\[3-9\] .* pending +JobArrayTaskLimit", "1 of 6 in the queue")
    screen.press("Enter").shows("Job 2 stopped", "^IDLE", "▁▁▁")
    screen.press("Left").shows("^>2 ")
    screen.press("Down", "Enter").shows("Job 1 steady", "^WORKING")
    screen.press("?").shows("The states of a GPU", "H hung")
    screen.press("?").shows("Job 1 steady")
    screen.press("BSpace").resize(160, 50).shows(r"^>1 +alice +vision +gpu +steady .* n1$",
                                                 "Slurm .* ago$")
    screen.press("q").ends()


def test_sorting_and_filtering(top, cluster):
    screen = top(cluster)
    screen.shows("^>2 ")
    screen.press("s").shows("Sort the jobs by", "> Lost hours")
    lists(screen.press(*["Down"] * 5, "Enter"), "1", "2", "3", "4", "5", "6_[3-9]")
    lists(screen.press("i"), "6_[3-9]", "5", "4", "3", "2", "1")
    lists(screen.press("/", "idle"), "2")
    screen.press("q", "Enter").shows("No jobs in the queue with 'idleq'")
    lists(screen.press("/", "C-u", "訓練練", "BSpace", "Enter"), "4")
    screen.press("Escape").shows("1 of 6 ")
    lists(screen.press("u", "bob", "Enter"), "2")
    screen.press("u", "v", "End", "Enter").shows("crashed .* failed", "1 of 9 in the last 24 h")


def test_the_map(top, cluster):
    screen = top(cluster)
    screen.shows("^>2 ")
    screen.press("Right").shows(r"c1 25% +n1 #\. +n2 -- +!n3 XX", "4 nodes")
    screen.press("Down", "End").shows("n3  2 x h100: 2 down", r"IDLE,DRAIN \(bad fan\)")
    screen.press("Left", "Left", "Enter").shows("Node n1 ", "n1:1 .* idle +2 bob")
    screen.press("BSpace", "z").shows(r"25% \[#\. +-- +!XX")
    screen.press("z", "/", "free", "Enter").shows("n2 --", without="n1")
    screen.press("Up", "Left").shows(r"\[1 Jobs\]")


def shows_command(screen, hub, *words):
    """The page must have each word that the command prints, in order, but for times."""
    def plain(text):
        return re.sub(r"(\d+[dhms])+|\d{4}-\d\d-\d\d|\d\d(:\d\d)+", "", text).split()
    result = hub.cli(*words, who="alice", status=None)
    text = screen.shows(re.escape(" ".join(["sweat", *words])) + " .* ago", without="Asking")
    assert plain("\n".join(text.splitlines()[2:-1])) == plain(result.stderr + result.stdout)
    return result


def test_the_menus_reach_the_three_views(top, cluster):
    screen = top(cluster, who="alice", size=(160, 50))
    screen.shows("^>1 ")
    screen.press("/", "sweep", "Enter").shows("1 of 1 ")
    assert "JobArrayTaskLimit" in shows_command(screen.press("Enter"), cluster, "why", "6_3").stdout
    screen.press("Left", "Right", "Right", "End", "Enter", "Down", "Enter", "Down", "Enter")
    words = "cluster --part all --jobs whole --unit cores".split()
    assert "h100:2" in shows_command(screen, cluster, *words).stdout
    screen.press("Left").shows("> Cores")
    screen.press("Left", "Left", "Right").shows(r"^  vision +its share", without="speech")
    screen.press("Down", "Down", "Enter").shows("Which account", "speech", "vision")
    screen.press("End", "Enter").shows("sweat share vision .* ago", "LevelFS", "^alice ")
    screen.press("Left", "Left", "Right").shows("5 +alice +Resources +next")
    assert "Resources" in shows_command(screen.press("Down", "Enter"), cluster, "why", "5").stdout
    screen.press("Left", "Home", "Enter", "77", "Enter")
    assert shows_command(screen, cluster, "why", "77").returncode == 1


def test_a_slow_ledger_holds_up_no_share(top, cluster):
    with Relay(cluster, "since=") as relay:
        screen = top(relay.url, who=cluster.token("alice"))
        screen.shows("^>1 ")
        screen.press("4").shows(r"^  vision +its share")
        assert not relay.held
        screen.press("Enter").shows("LevelFS", "still counting", without="history starts")
        relay.let_go.set()
        screen.shows("sweat share .* ago", "history starts")


def test_a_user_sees_no_state_of_another_s_job(top, cluster):
    screen = top(cluster, who="alice")
    screen.shows("of 5 in the queue that you may see", without="bob")
    screen.press("2").shows("n1 #o")


def test_flags_reach_the_pages(top, cluster, tmp_path):
    (tmp_path / "token").write_text(cluster.token("admin"))
    screen = top(cluster, "--token-file", tmp_path / "token", "-u", "bob", who="alice")
    screen.shows("1 of 1 in the queue of bob")
    screen.press("Enter").shows("Job 2 stopped")


def test_names_cannot_steer_the_terminal_or_shift_the_columns(top, cluster):
    screen = top(cluster, size=(160, 50))
    text = screen.shows(r"\\u001b\[2J\\u001b\]0;owned", "模型訓練.*…", "4 running")
    ends = {len(re.sub("[模型訓練]", "..", line).split(" 30m ")[0])
            for line in text.splitlines() if " 30m " in line}
    assert len(ends) == 1 and "owned" not in screen.tmux("display", "-p", "#{pane_title}")
    screen.press("/", "owned", "Enter").shows("1 of 1 ")
    screen.press("Enter").shows(r"Job 3 \\u001b\[2J.*\\u202e\\n%s%n")


@pytest.mark.parametrize("env, has_colour", [({}, True), ({"NO_COLOR": 1}, False),
                                             ({"TERM": "vt220"}, False)])
def test_colours(top, cluster, env, has_colour):
    screen = top(cluster, **env)
    for keys, pattern in ([], "^>2 .* idle"), (["Enter"], "^IDLE"), (["2"], r"n1 #\."):
        screen.press(*keys, "C-l").shows(pattern)
        assert bool(re.search(r"\x1b\[(\d+;)*[34][0-7]m", screen.text("-e"))) == has_colour
    # That terminal has no second screen to leave.
    screen.keeps_screen = "TERM" in env


def test_a_locale_without_utf8_gets_ascii(top, cluster):
    screen = top(cluster, LC_ALL="C")
    assert screen.shows(r"idle +32% #+.?_+ ", r"\?\?\?\?+~").isascii()
    assert screen.press("/", "4", "Enter").shows("1 of 1 ").isascii()
    assert screen.press("Enter").shows(r"Job 4 \?\?\?").isascii()


def test_any_size_will_do(top, cluster):
    screen = top(cluster, size=(40, 10), COLUMNS=200, LINES=60)
    screen.shows(r"^>2 .*idle.* 0\.3h", "q Quit")
    for size in (1, 1), (7, 3), (20, 5), (300, 2):
        screen.resize(*size)
        for keys in "1 s", "2 Down Enter", "3 Enter", "6 End", "? End":
            screen.press(*keys.split()).text()
    screen.resize(80, 24).press("1").shows("4 running", "^>2 +bob", r"q Quit\n\Z")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_leaves_the_terminal_as_it_was(top, cluster, name):
    screen = top(cluster)
    screen.shows("^>2 ")
    os.kill(screen.pid, getattr(signal, name))
    screen.ends()


def test_old_data_never_passes_for_the_present(top, new_hub):
    hub = populate(new_hub.start(slurm=LENIENT))
    screen, page = top(hub), top(hub)
    page.shows("^>2 ")
    page.press("Enter").shows("^IDLE", without="OLD")
    screen.shows("^>2 .* idle +32%")
    hub.stop()
    screen.shows(r"OLD DATA, from \d\d:\d\d:\d\d UTC: cannot reach", r"^>2 .* \? +32%",
                 r"^ 5 .* \? ", "^Were +4 running", r"^Now +\? not known")
    page.shows("OLD DATA")
    hub.start(slurm=LENIENT)
    screen.press("r").shows("^>2 .* idle +32%", without="OLD")
    screen.press("2").shows(r"n1 #\.")
    # A hub that takes the connection and says nothing holds up no key.
    hub.process.send_signal(signal.SIGSTOP)
    try:
        screen.shows("OLD DATA", r"n1 \?\? +n2 \?\? +n3 \?\?")
        screen.press("Down", "Enter").shows("Asking")
        screen.press("Left", "?").shows("The states of a GPU")
        screen.press("q").ends()
    finally:
        hub.process.send_signal(signal.SIGCONT)


def test_old_data_from_slurm_is_marked(top, hub):
    then = int(time.time()) - 600
    hub.poll(then, job(1, then - 60), nodes=[dict(name="n1")])
    top(hub).shows("OLD DATA from Slurm", r"^>1 .* \? ", "^Were +1 running")


def test_a_long_list_is_fetched_on_the_way_down(top, hub):
    now = int(time.time())
    hub.restart(slurm=LENIENT).poll(now, *(job(number, now - 9) for number in range(1, 501)))
    screen = top(hub)
    screen.shows("1 of 500 ")
    wait_for(lambda: "500 of 500" in screen.press("End").text(), what="the list's end")
    # The cursor stays with its job.
    hub.poll(now + 1, *(job(number, now - 9) for number in range(101, 502)))
    screen.press("r").shows("400 of 401 ", "^>500 ")


def test_it_shows_this_machine_until_a_hub_comes(top, hub, machine):
    hub.stop()
    machine.driver.set(0, util=97, mem_used=40960, power=512, pids=os.getpid())
    screen = top(hub, "--sysroot", machine.root, **machine.driver.env)
    screen.shows("No hub: cannot reach", r"\[6 Local\]", rf"^0 +{os.getpid()} ",
                 r"^0 +Stand-in H100 +\[\|+\] +97% +40/80 GiB +512/700 W +31.*C",
                 r"^1 +Stand-in H100 +\[ +\] +0% ", "^ 100% +[▇█]+$")
    hub.start()
    screen.shows(r"\[1 Jobs\]", "No data from Slurm")


def test_this_machine_s_gpus_keep_their_order(top, tmp_path, no_hub):
    driver = Driver(tmp_path / "driver", "desk", range(8))
    screen = top(no_hub, **driver.env)
    for seconds in 1, 2:
        text = screen.shows(rf"^7 .*\n +▁{{{seconds}}}")
        assert re.findall(r"^(\d) +Stand-in", text, re.M) == list("01234567")
    screen.press("1").shows("This list needs the hub")


def test_it_needs_a_terminal(no_hub):
    assert "needs a terminal" in run([BUILD / "sweat", "top", "--hub", no_hub], 1).stderr
    assert "from 1s to 1m" in run([BUILD / "sweat", "top", "--hub", no_hub, "-i0"], 2).stderr
    for name in "dumb", "no-such-terminal":
        screen = Screen([BUILD / "sweat", "top", "--hub", no_hub], TERM=name)
        try:
            assert wait_for(lambda: screen.read("status")) == "1\n"
            assert f"cannot draw on a terminal of type '{name}'" in screen.read("stderr")
        finally:
            screen.remove()
