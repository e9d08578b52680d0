"""What an instance means on a Slurm cluster, who may see it, and requests' times and limits."""
import re
import shutil
import time

import pytest

from harness import frames
from harness.frames import ended, job
from harness.hub import Hub, hours_ago
from harness.process import ROOT, run, wait_for
from harness.tencent import FOLDER, Caller, instance, iso, points

T = hours_ago(3)
GIB = 1 << 30
NOW = int(time.time()) // 10 * 10


def card(util, gibibytes):
    return {"gpu.util": util, "gpu.mem_used": gibibytes * GIB, "gpu.mem_total": 40 * GIB}


def piece(number, fraction, activity):
    return {"slice": (0, number, fraction), "uuid": f"MIG-{number}", "slurm_index": number,
            "gpu.engine_active": activity, "gpu.mem_used": GIB, "gpu.mem_total": 10 * GIB}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """Ten simulated minutes, with each case on nodes of its own."""
    hub = Hub(tmp_path_factory.mktemp("hub")).start()
    for node in ("again", "reused", "array", "het0", "het1", "shards", "steady"):
        hub.feed(node, T, T + 600, lambda at: [card(20, 10), card(80, 30)],
                 lambda at: {"disk.read": 1 << 20},
                 lambda at: frames.jobs(*((id, {"job.mem_used": GIB}) for id in (30, 31, 32))))
    for start, end in ((T, T + 100), (T + 200, T + 600)):
        hub.feed("silent", start, end, lambda at: [card(60, 5)])
    hub.feed("mig", T, T + 600, lambda at: [
        {"split": 1, "slurm_index": -2, "gpu.sm_clock": 1400}, piece(0, 0.25, 20),
        piece(1, 0.5, 80)])
    hub.feed("gpu01", NOW - 60, NOW, lambda at: [card(55, 1)])
    steady = [
        job(31, T, [("array", 1)], array_id=30, array_task=1),
        job(40, T, [("het0", 0)], het_id=40), job(41, T, [("het1", 1)], het_id=40, het_offset=1),
        job(50, T, [("shards", 0, 0.25), ("shards", 1)]),
        job(51, T, [("shards", 0, 0.5)], user="bob", uid=1002, account="nlp"),
        job(60, T, [("mig", 0), ("mig", 1)]),
        job(70, T, [("steady", 0), ("silent", 0)], cluster="my-lab", node_count=2),
        job(80, T, nodes="steady")]
    first = [job(10, T, [("again", 0)]), job(20, T, [("reused", 0)], user="bob", uid=1002),
             job(32, T, [("array", 0)], array_id=30, array_task=0)]
    second = [job(10, T + 300, [("again", 1)], restarts=1), job(20, T + 300, [("reused", 1)]),
              job(30, T + 300, [("array", 0)], submit=T, array_id=30, array_task=2)]
    hub.poll(T + 50, *steady, *first)
    hub.poll(T + 110, *steady, history=[ended(one, T + 100) for one in first])
    hub.poll(T + 310, *steady, *second)
    hub.poll(T + 610, *(ended(one, T + 600) for one in steady + second))
    hub.poll(NOW, job(90, 0, submit=T, state="PENDING"), job(4821, NOW - 60, [("gpu01", 0)]),
             coordinators={"carol": "nlp"})
    # Only the frames of the running job stay as they are.
    wait_for(lambda: hub.sql("SELECT count(*) FROM frames") <= 6, what="compaction")
    if hub.back_end:
        hub.wait_for_move()
    yield hub
    hub.stop()


@pytest.fixture(scope="module")
def admin(sdk, hub):
    return Caller(sdk, hub, "all", "admin")


def ask(caller, metric, period=3600, since=T, until=T + 600, key="Values", **dimensions):
    """Points by their seconds since T, or the message if there are none."""
    answer = caller.data(metric, instance(**dimensions), period=period, StartTime=iso(since),
                         EndTime=iso(until), SpecifyStatistics=7)
    entry, = answer["DataPoints"]
    assert bool(answer["Msg"]) != bool(entry["Values"]), answer
    return {at - T: value for at, value in points(entry, key).items()} or answer["Msg"]


def test_a_requeued_job_has_all_of_its_runs_and_never_their_sum(admin):
    assert ask(admin, "Gpuutil", 300, TaskId="10") == {0: 20, 300: 80}
    assert ask(admin, "Gpuutil", TaskId="10") == {0: 65}
    assert [ask(admin, "Gpumemvalue", key=key, TaskId="10")[0]
            for key in ("MinValues", "Values", "MaxValues")] == [10240, 25600, 30720]
    assert ask(admin, "Gpumemutil", key="MaxValues", TaskId="10") == {0: 75}
    assert ask(admin, "DcgmFiDevGpuUtil", 300, InstanceGpuNum="10-again-0") == {0: 20}
    assert ask(admin, "Gpuutil", TaskId=f"test:10:{T}") == {0: 20}


def test_an_id_that_was_given_out_again_means_its_last_holder_in_that_time(admin):
    assert ask(admin, "Gpuutil", TaskId="20") == {0: 80}
    assert ask(admin, "Gpuutil", 300, until=T + 299, TaskId="20") == {0: 20}
    assert ask(admin, "Gpuutil", TaskId="20", SubUin="bob") == {0: 20}


def test_an_array_whole_or_by_task(admin, hub):
    assert ask(admin, "Gpuutil", 300, TaskId="30_2") == {300: 20}
    assert ask(admin, "Instancegpuutil", InstanceId="30_1-array") == {0: 80}
    assert ask(admin, "Gpuutil", 300, TaskId="32") == {0: 20}
    # One task runs throughout, and beside it another for 400 of the 600 s.
    assert ask(admin, "Gpumemvalue", TaskId="30") == {0: pytest.approx(30720 + 10240 * 4 / 6)}
    assert ask(admin, "Memvalue", TaskId="30") == {0: pytest.approx(1024 + 1024 * 4 / 6)}
    assert ask(admin, "TaskDiskReadByte", TaskId="30") == {0: 1}
    assert hub.series("gpu.mem_used", job=30, by="cluster", period=3600) == [
        {T: pytest.approx((30 + 10 * 4 / 6) * GIB)}]


def test_a_heterogeneous_job_whole_or_by_component(admin):
    assert [ask(admin, "Gpuutil", TaskId=id)[0] for id in ("40", "40+0", "40+1")] == [50, 20, 80]
    assert ask(admin, "TaskDiskReadByte", TaskId="40") == {0: 2}
    for id in ("40-het1-1", "40+1-het1-avg"):
        assert ask(admin, "DcgmFiDevFbUsed", InstanceGpuNum=id) == {0: 30720}


def test_shards_have_their_cards_readings_but_are_no_cards(admin):
    assert ask(admin, "Gpuutil", TaskId="51") == {0: 20}
    assert ask(admin, "DcgmFiDevGpuUtil", InstanceGpuNum="50-shards-avg") == {0: 80}
    for id in ("50-shards-0", "51-shards-avg"):
        assert "only for whole cards" in ask(admin, "DcgmFiDevGpuUtil", InstanceGpuNum=id)


def test_mig_slices_weigh_their_fraction(admin):
    assert ask(admin, "Gpuutil", TaskId="60") == {0: 60}
    assert ask(admin, "Instancegpumemvalue", InstanceId="60-mig") == {0: 2048}
    assert ask(admin, "Gpumemutil", TaskId="60") == {0: 10}
    assert "only for whole cards" in ask(admin, "TaskGpuSmClock", TaskId="60")
    for id in ("60-mig-0", "60-mig-avg"):
        assert "whole card" in ask(admin, "DcgmFiDevFbUsed", InstanceGpuNum=id)


def test_unknown_is_left_out_and_is_never_zero(admin):
    heard = [at for at in range(0, 600, 10) if not 100 <= at < 200]
    assert ask(admin, "Gpumemvalue", 10, TaskId="70") == dict.fromkeys(heard, 15360)
    assert ask(admin, "Gpumemutil", 10, TaskId="70") == dict.fromkeys(heard, 18.75)
    assert ask(admin, "Gpuutil", 10, TaskId="70") == {
        at: 40 if at in heard else 20 for at in range(0, 600, 10)}
    assert ask(admin, "Instancegpuutil", 10, InstanceId=f"my-lab:70:{T}-silent") == dict.fromkeys(
        heard, 60)
    for metric in ("TaskSmActivity", "TaskCfsDataReadIoBytes", "TaskDiskReadByte", "Memutil"):
        assert "not measured" in ask(admin, metric, TaskId="70")


def test_an_instance_without_data_says_why_and_spoils_no_other(admin):
    ids = ["10-again", "999-again", "90-again", "10-steady", "80-steady"]
    answer = admin.data("Instancegpuutil", *(instance(InstanceId=id) for id in ids), period=3600)
    assert [entry["Values"] for entry in answer["DataPoints"]] == [[65], [], [], [], []]
    assert answer["DataPoints"][1] == {
        **instance(InstanceId="999-again"), "Timestamps": [], "Values": [], "AvgValues": None,
        "MaxValues": None, "MinValues": None}
    assert re.fullmatch(
        r"999-again: there is no job 999[^.]*\. 90-again: the job did not run in this time\. "
        r"10-steady: the job had no GPUs on steady\. 80-steady: the job had no GPUs on steady\.",
        answer["Msg"])
    assert "no whole card 1" in ask(admin, "DcgmFiDevGpuUtil", InstanceGpuNum="70-steady-1")
    assert ask(admin, "DiskReadByte", InstanceId="80-steady") == {0: 1}
    assert "did not run on again" in ask(admin, "DiskReadByte", InstanceId="80-again")


def test_app_id_is_the_account_and_sub_uin_the_user(admin):
    for owner in ({"AppId": "nlp"}, {"SubUin": "bob"}, {"subuin": "1002", "appid": ""}):
        assert ask(admin, "Gpuutil", TaskId="51", **owner) == {0: 20}
    for owner in ({"AppId": "vision"}, {"AppId": "nlp", "SubUin": "alice"}, {"SubUin": "1001"}):
        assert "AppId must be the job's account" in ask(admin, "Gpuutil", TaskId="51", **owner)


def test_to_a_user_somebody_elses_job_does_not_exist(sdk, hub):
    alice, bob, carol = (Caller(sdk, hub, name) for name in ("alice", "bob", "carol"))
    assert ask(bob, "Gpuutil", TaskId="51") == ask(carol, "Gpuutil", TaskId="51") == {0: 20}
    assert ask(bob, "Gpuutil", TaskId="20") == {0: 20}
    for caller, id in ((alice, "51"), (bob, "50"), (carol, "50")):
        for owner in ({}, {"SubUin": "bob"}, {"SubUin": "alice", "AppId": "vision"}):
            assert ask(caller, "Gpuutil", TaskId=id, **owner).replace(id, "999") == ask(
                caller, "Gpuutil", TaskId="999", **owner)
    assert "no GPUs on steady" in ask(bob, "Instancegpuutil", InstanceId="51-steady")
    assert "no whole card 1" in ask(bob, "DcgmFiDevGpuUtil", InstanceGpuNum="51-shards-1")
    hub.restart(access={"users_see_all_jobs": "yes"})
    assert ask(alice, "Gpuutil", TaskId="51") == {0: 20}


@pytest.mark.parametrize("hours", (8, 0, -3.5, 5.75))
def test_times_are_rounded_down_and_keep_their_offset(admin, hours):
    answer = admin.data("Gpuutil", instance(TaskId="40"), period=60, SpecifyStatistics=2,
                        StartTime=iso(T + 83, hours), EndTime=iso(T + 199, -11))
    assert (answer["StartTime"], answer["EndTime"]) == (iso(T + 60, hours), iso(T + 180, -11))
    entry, = answer["DataPoints"]
    assert points(entry, "MaxValues") == {T + 60: 80, T + 120: 80, T + 180: 80}
    assert entry["AvgValues"] is entry["MinValues"] is None


def test_the_defaults_are_the_whole_job_in_five_minutes(admin):
    answer = admin.data("Gpuutil", instance(TaskId="40"), period=None)
    assert (answer["Period"], answer["StartTime"]) == (300, iso(T, 0))
    assert points(answer["DataPoints"][0]) == {T: 50, T + 300: 50}
    # As JavaScript's toISOString writes it.
    start = iso(T + 300, 0).replace("+00:00", ".250Z")
    assert points(admin.data("Gpuutil", instance(TaskId="40"), period=300,
                             StartTime=start)["DataPoints"][0]) == {T + 300: 50}


def test_a_get_gives_what_a_post_does(admin):
    asked = [instance(InstanceId=f"40+{at % 2}-het{at % 2}", SubUin="alice") for at in range(12)]
    posted, got = (
        admin.data("Instancegpuutil", *asked, StartTime=iso(T), EndTime=iso(T + 30),
                   SpecifyStatistics=5, how={"http": {"reqMethod": method}})
        for method in ("POST", "GET"))
    assert got.pop("RequestId") != posted.pop("RequestId")
    assert got == posted and got["DataPoints"][11]["MinValues"] == [80] * 4


def test_the_limits_are_50_instances_of_7200_points(admin):
    answer = admin.data("Gpuutil", *[instance(TaskId="40")] * 50, StartTime=iso(T - 71400),
                        EndTime=iso(T + 600))
    assert [len(entry["Values"]) for entry in answer["DataPoints"]] == [60] * 50


BAD_VALUE = "InvalidParameterValue"


@pytest.mark.parametrize("change, code, words", [
    *(({key: None}, "MissingParameter", key) for key in ("Namespace", "MetricName", "Instances")),
    ({"Instances": []}, "MissingParameter", "empty"),
    ({"Instances": [instance(AppId="vision")]}, "MissingParameter", "TaskId"),
    ({"Instances": [{"Dimensions": [{"Name": "TaskId"}]}]}, "MissingParameter", "Value"),
    ({"Periods": 60}, "UnknownParameter", "Periods"),
    ({"Instances": [{"TaskId": "40"}]}, "UnknownParameter", "takes Dimensions"),
    ({"Instances": "40"}, "InvalidParameter", "array"),
    ({"Instances": ["40"]}, "InvalidParameter", "object"),
    ({"Instances": [instance(TaskId=40)]}, "InvalidParameter", "string"),
    ({"Period": 60.5}, "InvalidParameter", "integer"),
    ({"Namespace": "QCE/CVM"}, BAD_VALUE, "only QCE/TI_TRAINTASK"),
    ({"MetricName": "Gpuutl"}, BAD_VALUE, "'Gpuutil'?"),
    ({"Period": 30}, BAD_VALUE, "Period"),
    ({"SpecifyStatistics": 8}, BAD_VALUE, "SpecifyStatistics"),
    ({"Instances": [instance(InstanceId="40-het0")]}, BAD_VALUE, "ask for Instancegpuutil"),
    ({"Instances": [instance(TaskId="40", taskid="41")]}, BAD_VALUE, "twice"),
    ({"Instances": [instance(TaskId="40"), instance(TaskId="train-1")]}, BAD_VALUE, "job's id"),
    *(({"MetricName": "SmActivity", "Instances": [instance(InstanceId=id)]}, BAD_VALUE, "JOB-NODE")
      for id in ("40", "40-", "-het0", "40-het[0-1]")),
    *(({"MetricName": "GpuSmActivity", "Instances": [instance(InstanceGpuNum=id)]}, BAD_VALUE,
       "JOB-NODE-CARD") for id in ("40-0", "40--0", "40-het0-", "60-mig-0/1", "40-het0-0,1")),
    *(({"StartTime": text}, BAD_VALUE, "with its offset") for text in (
        "2026-03-01 14:30:00", "2026-02-30T14:30:00Z", "2026-03-01T14:30:00+25:00", "1h", "")),
    ({"EndTime": iso(T - 1)}, BAD_VALUE, "later than EndTime"),
    ({"Instances": [instance(TaskId="40")] * 51}, "LimitExceeded", "limit is 50"),
    ({"Period": 10, "EndTime": iso(T + 72010)}, "LimitExceeded", "limit is 7200"),
])
def test_a_bad_request_gets_its_code_and_its_cause(admin, change, code, words):
    answer = admin.call("GetMonitorData", **{
        "MetricName": "Gpuutil", "Instances": [instance(TaskId="40")], "StartTime": iso(T),
        **change})
    assert answer["Error"]["Code"] == code and words in answer["Error"]["Message"], answer
    assert re.fullmatch(r"\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}", answer["RequestId"])


def test_the_manuals_example(hub, sdk):
    text = (ROOT / "docs" / "tencent.md").read_text()
    script = re.search(r"```js\n(.*?)```", text, re.S)[1]
    assert '"https://"' in script and "monitor.example.org:8370" in script
    script = script.replace("https://", "http://").replace("monitor.example.org:8370",
                                                           hub.url.removeprefix("http://"))
    key = hub.cli("token", "add", "scripts", "--user", "alice", "--signing").stdout
    output = run(["env", "-C", FOLDER, *key.split(), shutil.which("node"), "--input-type=module",
                  "-e", script]).stdout
    assert output.startswith(f"{(NOW - 60) // 60 * 60} 55\n")
