"""sweat cluster against a real Slurm, without accounting. The tests go on from one another."""
import re

import pytest

from harness.layout import DAY, bands
from harness.process import wait_for

EXPECTED = {1800: dict(available=4, running=1, stranded=3, down=4),
            DAY: dict(available=4, running=1, stranded=3, down=4),
            7 * DAY: dict(reserved=4, down=4)}


def reconfigure(lab, pattern, replacement, restart=False):
    path = lab.folder / "etc" / "slurm.conf"
    path.write_text(re.sub(pattern, replacement, path.read_text(), flags=re.M))
    if restart:
        lab.control("stop", "slurmctld")
        lab.control("start", "slurmctld")
    else:
        lab.run("scontrol", "reconfigure")


@pytest.fixture(scope="module")
def lab(new_lab):
    lab = new_lab
    first, second, third = lab.nodes
    lab.up(f"PrivateData=events\nPartitionName=secret Nodes={first} Hidden=YES MaxTime=14-0\n"
           f"PartitionName=bobs Nodes={first} AllowGroups=bob OverSubscribe=EXCLUSIVE MaxTime=28-0")
    reconfigure(lab, r"^(AccountingStor|Priority|PartitionName=DEFAULT).*\n", "", restart=True)
    lab.control("stop", "slurmdbd")
    lab.run("scontrol", "update", f"nodename={second}", "state=drain", "reason=fan")
    lab.run("scontrol", "create", "reservation", "reservationname=course", "users=bob",
            "starttime=now+2days", "duration=60", f"nodes={third}")
    lab.sbatch("-w", first, "--gres=gpu:1", "-c", "32", script="sleep 900")
    wait_for(lambda: lab.run("squeue", "-h", "-t", "R").stdout, what="the job to start")
    wait_for(lambda: not re.search(r"unk|\*", lab.run("sinfo", "-hNo", "%t").stdout), what="nodes")
    lab.configure(slurm={"interval": "1s"})
    return lab


def table(lab, *flags, user="alice"):
    answer = lab.json("cluster", *flags, user=user)
    return answer["source"], {key: answer[key] for key in (
        "bands", "types", "free", "reservations", "notes")}


def test_with_no_hub(lab):
    result = lab.sweat("cluster", user="alice")
    assert "Reservation course has 1" in result.stdout and "From Slurm" in result.stdout
    assert not result.stderr
    assert bands(lab.json("cluster", user="alice")) == EXPECTED
    assert bands(lab.json("cluster", user="bob"))[28 * DAY] == dict(running=4)
    assert list(bands(lab.json("cluster", "--jobs", "shared", user="bob"))) == list(EXPECTED)
    assert list(bands(lab.json("cluster", "-p", "secret", user="alice"))) == [14 * DAY]


def test_a_node_that_one_user_has_to_themselves(lab):
    def gpus(user):
        return bands(lab.json("cluster", user=user))[DAY]

    def submit(user, *flags):
        return lab.sbatch("-w", lab.nodes[2], "-t5", *flags, user=user, script="sleep 900")

    def state(job):
        return lab.run("squeue", "-hj", job, "-o", "%T %r").stdout.split()
    first = submit("alice", "--gres=gpu:1", "--exclusive=user")
    wait_for(lambda: state(first)[0] == "RUNNING", what="the job to start")
    assert gpus("alice") == dict(available=3, running=2, stranded=3, down=4)
    assert gpus("carol") == dict(reserved=3, running=2, stranded=3, down=4)
    other = submit("carol", "--gres=gpu:1")
    wait_for(lambda: state(other) == ["PENDING", "Resources"], what="Slurm to agree")
    lab.run("scancel", other)
    second = submit("alice", "--gres=gpu:3")
    wait_for(lambda: state(second)[0] == "RUNNING", what="the owner's next job")
    lab.run("scancel", first, second)
    wait_for(lambda: gpus("carol") == EXPECTED[DAY], what="the node to be free")


def test_the_hub_gives_the_same_tables(lab):
    lab.start_hub()
    wait_for(lambda: table(lab) == ("hub", table(lab, "--direct")[1]), what="the hub")
    for user, flags in (("bob", ["--unit=memory"]), (None, ["--part=all", "--jobs=whole"])):
        _, direct = table(lab, "--direct", *flags, user=user)
        wait_for(lambda: table(lab, *flags, user=user) == ("hub", direct), what="their groups")


def test_a_partition_with_max_nodes_of_0(lab):
    def longest(*flags):
        return bands(lab.json("cluster", "-p", "long", *flags, user="alice"))[7 * DAY]
    lab.run("scontrol", "update", "partitionname=long", "maxnodes=0")
    job = lab.sbatch("-p", "long", "-t1", script="true")
    wait_for(lambda: lab.run("squeue", "-hj", job, "-o%r").stdout.strip() == "PartitionNodeLimit")
    assert longest("--direct") == dict(down=8)
    wait_for(lambda: longest() == dict(down=8), what="the hub")
    lab.run("scancel", job)
    lab.run("scontrol", "update", "partitionname=long", "maxnodes=unlimited")
    wait_for(lambda: longest() == EXPECTED[7 * DAY], what="the hub")


def test_private_jobs_and_reservations(lab):
    reconfigure(lab, "^PrivateData=.*", "PrivateData=jobs,reservations")
    wait_for(lambda: not table(lab, user="carol")[1]["reservations"] and
             table(lab, user="carol") == ("hub", table(lab, "--direct", user="carol")[1]),
             what="the hub to hear of it")
    assert bands(table(lab, user="carol")[1]) == {**EXPECTED, 7 * DAY: dict(available=4, down=4)}
    assert table(lab, user="bob") == ("hub", table(lab, "--direct", user="bob")[1])
    assert bands(table(lab, user="bob")[1])[7 * DAY]["reserved"] == 4


def test_a_hub_whose_user_slurm_keeps_things_from(lab):
    lab.hub.stop()
    lab.start_hub(user="carol")
    wait_for(lambda: lab.json("status", user="carol")["withheld"], what="the setting")
    assert "Withheld   from the hub" in lab.sweat("status", user="carol").stdout
    source, answer = table(lab, user="carol")
    assert (source, bands(answer)[DAY]) == ("hub", EXPECTED[DAY])

    reconfigure(lab, "^PrivateData=.*", "PrivateData=nodes")
    cause = "PrivateData keeps the cluster's nodes or partitions from user "
    wait_for(lambda: cause + "carol" in lab.sweat("cluster", user="carol").stderr, 60, "the cause")
    assert cause + "bob" in lab.sweat("cluster", "--direct", user="bob", status=1).stderr


def test_with_the_controller_down(lab):
    lab.hub.stop()
    lab.control("stop", "slurmctld")
    lab.configure(slurm={"interval": "1s", "timeout": "1s"})
    assert "did not finish" in lab.sweat("cluster", "--direct", status=1).stderr
    lab.start_hub()
    wait_for(lambda: "the scheduler data is" in lab.sweat("cluster").stderr, 60, "a warning")
    assert bands(lab.json("cluster"))[DAY] == EXPECTED[DAY]
    lab.control("start", "slurmctld")
