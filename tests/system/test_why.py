"""sweat why, against stand-ins for Slurm's commands that print written or recorded replies."""
import json
import re

import pytest
import yaml

from harness.process import ROOT, wait_for
from harness.waiting import (NODES, NOW, Slurm, association, node, partition, pending, qos,
                             running)


@pytest.fixture
def slurm(tmp_path):
    return Slurm(tmp_path / "slurm")


def test_the_whole_text(slurm):
    slurm.set(factors="1|gpu|100|20|0|70|3|2|0|10|0|cpu=5,gres/gpu=10\n",
              jobs=[pending(1, start_time=NOW + 7200), pending(2, "Resources", 200)])
    text = slurm.text(1, "--raw").stdout
    for line in (r"Asks for 1 node, 1 CPU, 1 GPU for 12h\.", "Reason Priority: Jobs that come",
                 "Rank   2 of 2 waiting for its nodes, after 2\n", r"Start  Slurm expects 20\d\d-",
                 "priority 100: fair share 70, age 20, size 3, partition 2, resources 15, nice -10",
                 r"a limit of 3h or less would open 1 more node in partition short \(1 idle\)",
                 r"h100:4, cpu=32, Mem=256000 +2 +1 +0 +0 +1\n", "From Slurm, as of",
                 r"JobId=1 JobName=\\u001b\[2J\n   Priority=5\n$"):
        assert re.search(line, text), text
    assert "theirs" not in text


@pytest.mark.parametrize("request_, total", [
    ({}, 3), ({"gres": "gpu:3"}, 2), ({"gres": "gpu:a100:1"}, 1), ({"gres": "gpu:a100:3"}, 0),
    ({"gres": "", "tres_per_job": "gres:gpu:4"}, 3),
    ({"gres": "", "tres_per_job": "gres:gpu:4", "max_nodes": 1}, 2),
    ({"gres": "shard:1"}, 0), ({"memory_per_node": 300000}, 1), ({"minimum_cpus_per_node": 33}, 1),
    ({"gres": "gpu:2", "memory_per_tres": "gres/gpu:200000"}, 1),
    ({"features": "ib&rack1"}, 1), ({"features": "rack2|rack1&ib"}, 2),
    ({"features": "rack2|(rack1&ib)|none"}, 2), ({"features": "[rack1|rack2]"}, 3),
    ({"features": "[rack2*1&none*1]"}, 1), ({"features": "rack2*1"}, 3),
    ({"required_nodes": "h2"}, 1), ({"required_nodes": "h2", "node_count": 2}, 3),
    ({"excluded_nodes": "h[1-2]"}, 1), ({"partition": "gpu,short"}, 3),
    ({"partition": "gpu,short", "time_limit": 60}, 4),
    ({"partition": "gpu,short", "time_minimum": 60}, 4),
    ({"partition": "short", "reason": "PartitionTimeLimit"}, 0),
], ids=str)
def test_the_nodes_that_could_run_it(slurm, request_, total):
    assert slurm.why(1, pending(1, **request_))["nodes"]["total"] == total


def test_nodes_with_nearly_the_same_memory_are_one_type(slurm):
    sizes = (257003, 512000, 256010, 255990, 261200, 256000)
    slurm.set(nodes=[node(f"h{size}", "gpu", memory=size) for size in sizes])
    assert [(item["type"].split("=")[-1], item["total"]) for item in slurm.why(1, pending(1))[
        "nodes"]["types"]] == [("255990", 4), ("261200", 1), ("512000", 1)]


def test_only_jobs_that_could_take_its_nodes_compete(slurm):
    def ahead(job_id, reason="Priority", **more):
        return pending(job_id, reason, 500, **more)
    outsiders = [
        ahead(10, gres="gpu:a100:1"), ahead(11, partition="cpu", gres=""),
        ahead(12, "Dependency"), pending(13, "JobHeldUser", 0), ahead(14, "AssocGrpGRES"),
        ahead(15, "None", eligible_time=NOW + 9999), ahead(16, memory_per_node=300000),
        ahead(17, excluded_nodes="h[1-2]"), ahead(18, required_nodes="a1"), running(19),
        ahead(20, "None", dependency="afterok:19(unfulfilled)"), ahead(21, resv_name="course")]
    rivals = [ahead(30, partition="gpu,short", time_limit=60), ahead(31, excluded_nodes="h1"),
              ahead(32, het_job_id=32), ahead(33, het_job_id=32, het_job_offset=1),
              pending(34, priority=1, partition="urgent"), pending(35, submit_time=NOW - 900),
              pending(2), pending(6), pending(36, priority=99, gres="")]
    rank = slurm.why(5, pending(5, gres="gpu:h100:1"), *outsiders, *rivals)["rank"]
    assert (rank["position"], rank["of"]) == (7, 9)
    assert [job["id"] for job in rank["ahead"]] == ["34", "30", "31", "32+0", "35"]
    assert slurm.why(12)["rank"] is None and "does not compete" in slurm.why(12)["no_rank"]


def test_a_job_in_two_partitions_has_a_priority_in_each(slurm):
    slurm.set(factors="1|gpu|100|0|0|0|0|100|0|0|0|\n1|short|900|0|0|0|0|900|0|0|0|\n")
    answer = slurm.why(1, pending(1, partition="gpu,short", time_limit=60),
                       pending(2, priority=500))
    assert [answer["rank"][key] for key in ("position", "of", "partition")] == [1, 2, "short"]
    assert [item["priority"] for item in answer["priority"]["factors"]] == [100, 900]
    assert slurm.rank(2) == (2, 2)


def test_an_array_counts_the_tasks_that_may_start(slurm):
    array = pending(10, priority=500, array_job_id=10, array_task_string="2-20:2")
    task = running(11, array_job_id=10, array_task_id=0)
    assert slurm.rank(1, pending(1), array, task) == (11, 11)
    assert slurm.rank(10) == slurm.rank("10_[2-20]") == (1, 11) and slurm.rank("10_6") == (3, 11)
    assert [part["id"] for part in slurm.why(10)["other_parts"]] == ["10_0"]
    assert "not waiting: running on h1" in slurm.text("10_0").stdout
    assert slurm.rank(1, pending(1), {**array, "array_max_tasks": 3}, task) == (3, 3)


def test_a_heterogeneous_job_is_explained_by_the_part_that_is_stuck(slurm):
    answer = slurm.why(1, pending(1, het_job_id=1),
                       pending(2, "PartitionDown", het_job_id=1, het_job_offset=1))
    assert (answer["job"]["id"], answer["reason"]["code"]) == ("1+1", "PartitionDown")
    assert slurm.rank("1+0") == (1, 1)


def test_reservations(slurm):
    line = "ReservationName={} StartTime={} EndTime={} Nodes={} Flags={} Users=root\n"
    slurm.set(reservations=line.format("repair", NOW + 7200, NOW + 90000, "h1,a1", "MAINT") +
              line.format("later", NOW + 9000, NOW + 90000, "h1", "MAINT") +
              line.format("course", NOW - 60, NOW + 90000, "h2", "SPEC_NODES") +
              line.format("loose", NOW - 60, NOW + 90000, "c1", "FLEX"))
    answer = slurm.why(1, pending(1), pending(2, priority=1, resv_name="course"),
                       pending(3, priority=1, resv_name="loose"))
    short, gap = answer["shorter"]
    assert (short["partition"], short["time_limit"]) == ("short", 10800)
    assert (gap["reservation"], gap["total"], gap["until"]) == ("repair", 2, NOW + 7200)
    assert 0 < gap["until"] - answer["scheduler"]["time"] - gap["time_limit"] <= 180
    assert [job["id"] for job in answer["rank"]["ahead"]] == ["3"]
    assert slurm.why(2)["nodes"]["total"] == 1 and slurm.rank(2) == (1, 1)


def test_nodes_that_it_would_hold_into_a_reservation_are_not_idle(slurm):
    def offers():
        return [(item["partition"], item["time_limit"] // 600, item["total"], item["idle"])
                for item in slurm.why(1)["shorter"] if item["partition"]]
    line = "ReservationName=r StartTime={} EndTime={} Nodes={} Flags=MAINT Users=root\n"
    slurm.set(reservations=line.format(NOW + 7200, NOW + 90000, "h[1-2],a1,s1"),
              jobs=[pending(1), pending(2, time_limit=60)])
    assert [[slurm.why(job)["nodes"][key] for key in ("busy", "idle", "reserved", "down")]
            for job in (1, 2)] == [[0, 0, 2, 1], [1, 1, 0, 1]]
    assert offers() == [("short", 11, 1, 1)]
    slurm.set(reservations=line.format(NOW - 60, NOW + 90000, "s1"))
    assert offers() == []
    slurm.set(reservations="", nodes=[*NODES[:3], node("s1", "short", state="DOWN")])
    assert offers() == []


def test_an_offer_keeps_within_the_qos_that_would_hold(slurm):
    slurm.set(partitions=[partition("gpu", 1440),
                          partition("short", 180, qos={"assigned": "cap"})],
              jobs=[pending(1), pending(2, "QOSMaxWallDurationPerJobLimit", gres="gpu:a100:1")])
    for own, cap, flag, minutes in (("MaxWallPJ=60", "MaxJobsPU=1", "", 60),
                                    ("MaxWallPJ=60", "MaxWallPJ=90", "", 90),
                                    ("MaxWallPJ=120", "MaxWallPJ=90", "OverPartQOS", 120)):
        slurm.set(limits=qos("normal", own) + qos("cap", cap), flags=f"normal|{flag}\ncap|\n")
        assert [item["time_limit"] for item in slurm.why(1)["shorter"]] == [minutes * 60]
    assert "no more nodes" not in slurm.text(2).stdout


@pytest.mark.parametrize("cap, offers", [
    ("MaxCPUsPerNode=8 MaxMemPerNode=9000", 1), ("MaxCPUsPerNode=7 MaxMemPerNode=UNLIMITED", 0),
    ("MaxCPUsPerNode=UNLIMITED MaxMemPerNode=8999", 0)])
def test_a_partition_that_gives_too_little_of_a_node_is_not_offered(slurm, cap, offers):
    slurm.set(lines=f"PartitionName=short {cap}\n")
    answer = slurm.why(1, pending(1, minimum_cpus_per_node=8, memory_per_node=9000))
    assert len(answer["shorter"]) == offers


def test_a_range_of_nodes_needs_only_the_least(slurm):
    answer = slurm.why(1, pending(1, node_count=9, max_nodes=9, tres_req_str="cpu=2,node=2"))
    assert [item["partition"] for item in answer["shorter"]] == ["short"]
    assert "Asks for 2 to 9 nodes" in slurm.text(1).stdout


def test_dependencies(slurm):
    answer = slurm.why(1, pending(1, "Dependency", start_time=NOW + 999, dependency=(
        "afterok:2+5(unfulfilled),afterany:10_*(unfulfilled),afterok:9(failed),"
        "singleton(unfulfilled)")),
        running(2), running(11, name="x", array_job_id=10, array_task_id=0),
        pending(10, name="x", array_job_id=10, array_task_string="1-3"))
    assert [(item["condition"], item["id"], item["states"]) for item in answer["dependencies"]] == [
        ("afterok", "9", {}), ("afterok", "2", {"RUNNING": 1}),
        ("afterany", "10", {"PENDING": 3, "RUNNING": 1}), ("singleton", "2", {"RUNNING": 1})]
    assert answer["estimated_start"] is None
    assert "afterany 10: 3 pending, 1 running" in slurm.text(1).stdout


def test_priorities_without_factors(slurm):
    slurm.set(factors="1|gpu|5000|0|0|0|0|0|0|0|0|\n")
    assert slurm.why(1, pending(1, priority=5000), pending(2))["priority"]["basis"] == "hand"
    assert slurm.why(2)["priority"] == {"value": 100, "basis": None, "factors": []}
    slurm.set(config="PrivateData = none\nPriorityType = priority/basic\n")
    assert "priority 100, by order of submission" in slurm.text(2).stdout


@pytest.mark.parametrize("code, detail, meaning", [
    ("ReqNodeNotAvail", "ReqNodeNotAvail, Reserved for maintenance", "taken for maintenance"),
    ("Resources", "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher "
     "priority partitions", "down, drained, or kept"),
    ("Dependency", "ReqNodeNotAvail, UnavailableNodes:h2", "waits for other jobs"),
    ("AssocGrpCPURunMinutesLimit", "", "CPUs in use, times the time"),
    ("AssocGrpMemMinutes", "", "memory used so far"), ("QOSMinCpuNotSatisfied", "", "at least"),
    ("MaxMemoryPerAccount", "", "QOS's limit on the memory in use at once, for each account"),
    ("MaxGRESRunMinsPerUser", "", "have left, for each user"), ("MaxMemPerLimit", "", "per core"),
    ("QOSMaxSubmitJobPerUserLimit", "", "jobs in the queue"), ("SomethingNew", "", None),
], ids=lambda value: str(value)[:24])
def test_what_a_reason_means(slurm, code, detail, meaning):
    reason = slurm.why(1, pending(1, code, state_description=detail))["reason"]
    assert (reason["code"], reason["detail"]) == (code, detail or None)
    assert meaning in reason["meaning"] if meaning else reason["meaning"] is None


def tree(root="", ai="", vision="", alice=""):
    return (association("root", limits=root) + association("ai", parent="root", limits=ai) +
            association("vision", parent="ai", limits=vision) + association("speech", parent="ai") +
            association("vision", "alice", limits=alice) + association("physics", parent="root"))


HOLDERS = [running(2, 1), running(3, 3, user="bob", account="speech"),
           running(4, 4, user="carol", account="physics"), running(5, 0)]
TREE = tree("GrpTRES=gres/gpu=100(8)", "GrpTRES=cpu=N(3),gres/gpu=5(4),gres/gpu:a100=0(0)",
            "GrpTRES=cpu=N(2),gres/gpu=3(1)")


def named(answer):
    return [(quota["owner"], quota["qos"] or quota["account"], quota["tres"], quota["limit"],
             quota["used"], [job["id"] for job in quota["jobs"]]) for quota in answer["quotas"]]


def test_the_association_in_the_way_is_named_and_no_other(slurm):
    slurm.set(limits=TREE)
    answer = slurm.why(1, pending(1, "AssocGrpGRES", gres="gpu:2"), *HOLDERS)
    assert named(answer) == [("account", "ai", "gres/gpu", 5, 4, ["3", "2"])]
    assert "GrpTRES gres/gpu=5 of account ai: 4 in use, and this job asks for 2" in (
        slurm.text(1).stdout)
    answer = slurm.why(1, pending(1, "AssocGrpGRES"), *HOLDERS)
    assert not answer["quotas"] and "No GrpTRES limit is broken" in answer["notes"][0]
    answer = slurm.why(1, pending(1, "AssocGrpGRES", gres="gpu:4"), *HOLDERS)
    assert [(quota["account"], quota["too_big"]) for quota in answer["quotas"]] == [
        ("vision", True), ("ai", False)]
    assert "waiting will not help" in answer["reason"]["advice"]


def test_a_limit_that_slurm_has_not_come_to_yet_is_a_note(slurm):
    slurm.set(limits=TREE, jobs=[pending(1, gres="gpu:2"), pending(6), *HOLDERS])
    assert slurm.why(1)["notes"] == []
    slurm.set(config="PrivateData = none\nAccountingStorageEnforce = associations,limits\n")
    answer = slurm.why(1)
    assert not answer["quotas"] and not slurm.why(6)["notes"]
    assert answer["notes"] == ["Even with free nodes it would now be over the GrpTRES limit on "
                               "gres/gpu of account ai."]


def test_an_association_of_one_partition_and_one_that_a_qos_overrides(slurm):
    limits = tree(alice="MaxJobs=1(2)") + association("vision", "alice", place="short",
                                                      limits="MaxJobs=1(1)")
    slurm.set(limits=limits, jobs=[pending(1, "AssocMaxJobsLimit", partition="short"), *HOLDERS,
                                   pending(6, "AssocMaxJobsLimit"), running(7, partition="short")])
    assert named(slurm.why(1)) == [("user", "vision", None, 1, 1, ["7"])]
    assert named(slurm.why(6)) == [("user", "vision", None, 1, 2, ["2", "5"])]
    slurm.set(limits=limits + qos("normal", each_user="MaxJobsPU=9(3)"))
    assert named(slurm.why(6)) == []


def test_the_partitions_qos_comes_first_unless_the_jobs_is_flagged(slurm):
    slurm.set(limits=qos("normal", each_user="MaxTRESPU=gres/gpu=2(2)") +
              qos("cap", "MaxTRESPJ=mem=1024", "MaxTRESPU=gres/gpu=1(1)"), flags="normal|\ncap|\n",
              jobs=[pending(1, "QOSMaxGRESPerUser", partition="capped"), *HOLDERS,
                    running(6, partition="capped"),
                    pending(7, "QOSMaxMemoryPerJob", partition="capped", tres_req_str="mem=1.50G")])
    assert named(slurm.why(1)) == [("partition_qos", "cap", "gres/gpu", 1, 1, ["6"])]
    assert ("MaxTRESPerJob mem=1 GiB of QOS cap, which belongs to partition capped: this job "
            "asks for 1.5 GiB.") in slurm.text(7).stdout
    slurm.set(flags="normal|DenyOnLimit,OverPartQOS\ncap|\n")
    assert named(slurm.why(1)) == [("qos", "normal", "gres/gpu", 2, 2, ["2", "6"])]


def test_bad_questions(slurm):
    assert "no job 9 in the queue" in slurm.text(9, status=1).stderr
    assert "'x1'" in slurm.text("x1", status=2).stderr
    slurm.set(jobs='{"jobs": [], "errors": [{"error": "Unable to contact slurm controller"}]}')
    assert "Unable to contact" in slurm.text(9, status=1).stderr


def test_the_hub_counts_from_its_newer_queue_and_has_the_documented_keys(slurm, new_hub):
    slurm.set(limits=tree(ai="GrpTRES=gres/gpu=4(0)"), jobs=[pending(1, "AssocGrpGRES"), *HOLDERS])
    hub = slurm.start(new_hub)
    answer = wait_for(lambda: (got := hub.get("why/1", "alice"))["quotas"] and got)
    assert named(answer) == [("account", "ai", "gres/gpu", 4, 4, ["3", "2"])]
    assert [job["state_now"] is None for job in answer["quotas"][0]["jobs"]] == [True, False]
    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    for name, item in (("Why", answer), ("WhyJob", answer["job"]),
                       ("WhyQuota", answer["quotas"][0])):
        assert set(item) == set(schemas[name]["properties"]), name
    assert "`sweat why 1` tells" in hub.cli("job", 1).stdout
    hub.get("why/x", status=400)


def test_limits_from_before_the_job_do_not_tell_which_qos_comes_first(slurm, new_hub):
    slurm.set(limits=qos("cap", each_user="MaxTRESPU=gres/gpu=1(1)"),
              jobs=[pending(1, "QOSMaxGRESPerUser", partition="capped"),
                    pending(2, "QOSMaxGRESPerUser", partition="capped", submit_time=NOW + 9999),
                    running(6, partition="capped")])
    hub = slurm.start(new_hub)
    wait_for(lambda: hub.get("why/1")["quotas"] and not hub.get("why/2")["quotas"])


def test_the_hub_keeps_what_slurm_keeps_private(slurm, new_hub):
    slurm.set(config="PrivateData = jobs,usage,nodes\n", limits=TREE,
              coordinators="carol|ai,vision\n",
              jobs=[pending(1, "AssocGrpGRES", gres="gpu:2"), *HOLDERS, pending(6),
                    pending(7, "Dependency", dependency="afterok:3(unfulfilled)"),
                    pending(8, user="bob", account="speech", priority=500)])
    hub = slurm.start(new_hub)
    hub.get("why/8", "alice", status=404)
    answer = hub.get("why/6", "alice")
    assert (answer["rank"], answer["nodes"], answer["shorter"]) == (None, None, None)
    assert "cannot be known" in answer["no_rank"]
    assert hub.get("why/7", "alice")["dependencies"][0]["states"] == {}
    answer = hub.get("why/1", "alice")
    assert not answer["quotas"] and "keeps private" in answer["notes"][0]
    wait_for(lambda: hub.request("GET", "/api/v1/why/1", who="carol")[0] == 200)
    assert named(hub.get("why/1", "carol")) == [("account", "ai", "gres/gpu", 5, 4, ["2"])]


def test_private_partitions_keep_their_qos_and_reservations_their_times(slurm, new_hub):
    line = f"ReservationName=r StartTime={NOW + 7200} EndTime={NOW + 9999} Nodes=a1 Users=root\n"
    slurm.set(config="PrivateData = partitions\n", reservations=line,
              limits=qos("cap", each_user="MaxTRESPU=gres/gpu=1(1)"),
              jobs=[pending(1, "QOSMaxGRESPerUser", partition="capped"),
                    running(6, partition="capped")])
    hub = slurm.start(new_hub)
    assert wait_for(lambda: hub.get("why/1")["quotas"])[0]["qos"] == "cap"
    answer = hub.get("why/1", "alice")
    assert not answer["quotas"] and "partition's QOS may hold" in answer["notes"][0]
    slurm.set(config="PrivateData = reservations\n")
    answer = wait_for(lambda: (got := hub.get("why/1", "alice"))["nodes"] and got)
    assert answer["nodes"]["reserved"] == 0 and hub.get("why/1")["nodes"]["reserved"] == 1
    assert not any(item["until"] for item in answer["shorter"])
    assert "Reservations are private" in answer["notes"][0]


def test_recorded_replies(slurm, corpus):
    folders = sorted((corpus / "slurm" / "rackslab_Slurm-web").iterdir())
    assert folders
    for folder in folders:
        replies = {name: (folder / f"slurm-{file}.json").read_text() for name, file in (
            ("jobs", "job-gpus-pending"), ("nodes", "nodes"), ("partitions", "partitions"))}
        slurm.set(**replies)
        job, = json.loads(replies["jobs"])["jobs"]
        answer = slurm.why(job["job_id"])
        assert answer["reason"]["code"] == job["state_reason"] and answer["reason"]["meaning"]
        assert answer["priority"]["value"] == job["priority"]["number"]
        count = sum("gpu" in item["gres"] and job["partition"] in item["partitions"]
                    for item in json.loads(replies["nodes"])["nodes"])
        # One release's job is from another cluster than its nodes.
        assert answer["nodes"]["total"] == count if count else answer["nodes"] is None
