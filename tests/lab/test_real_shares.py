"""sweat share against the real sshare. The tests go in order: each leaves the cluster changed."""
import json

import pytest

from harness.process import wait_for

FIELDS = ("Account,User,Partition,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,"
          "FairShare,LevelFS")


def sshare(lab, user=None):
    rows = [dict(zip(FIELDS.split(","), line.strip().split("|"))) for line in lab.run(
        "sshare", "-anP", "-o", FIELDS, user=user).stdout.splitlines()]
    return {(row["Account"], row["User"], row["Partition"]): row for row in rows}


def rows_of(answer):
    rows = {(each["account"], "", ""): each for each in answer["accounts"] if not each["private"]}
    return rows | {(each["account"], member["user"], member["partition"] or ""): member
                   for each in answer["accounts"] for member in each["members"]}


def reconfigure(lab, *lines, without=()):
    """A restart also has Slurm work out its figures at once."""
    path = lab.folder / "etc" / "slurm.conf"
    lab.control("stop", "slurmctld")
    path.write_text("\n".join([*(line for line in path.read_text().splitlines()
                                 if not any(word in line for word in without)), *lines, ""]))
    lab.control("start", "slurmctld")


def restart_hub(lab):
    """It asks for everything at once, where it would have waited for its sixth poll."""
    lab.hub.stop()
    lab.start_hub()


@pytest.fixture(scope="module")
def lab(new_lab):
    lab = new_lab
    lab.up("PriorityDecayHalfLife=0\nPriorityUsageResetPeriod=NONE\nMessageTimeout=3")
    for words in ("account sci Fairshare=100", "account phys Parent=sci Fairshare=3",
                  "account flat Parent=sci Fairshare=parent", "account zero Parent=sci Fairshare=0",
                  "user alice Account=phys Partition=gpu,long Fairshare=2",
                  "user bob Account=phys Fairshare=parent", "user carol Account=flat,zero",
                  "coordinator Account=sci Names=carol"):
        lab.run("sacctmgr", "-i", "add", *words.split())
    for user, account, gpus in (("alice", "phys", 1), ("carol", "flat", 3), ("bob", "vision", 2)):
        lab.sbatch("-A", account, "-p", "gpu", f"--gres=gpu:{gpus}", user=user, script="sleep 2")
    wait_for(lambda: not lab.run("squeue", "-h").stdout, what="the jobs to end")
    reconfigure(lab)
    wait_for(lambda: float(sshare(lab)["sci", "", ""]["NormUsage"] or 0), 90, "Slurm's figures")
    lab.configure(slurm={"interval": "1s"})
    lab.start_hub()
    return lab


def both_ways(lab, user=None):
    """Returns what the hub and Slurm itself both give, once they agree."""
    seen = []

    def figures(answer):
        for each in answer["accounts"]:
            for item in (each, *each["members"], *each["sub_accounts"]):
                for key in ("gpu_seconds", "lost_seconds", "unknown_seconds"):
                    del item[key]
        return answer

    def agreed():
        hub, direct = (figures(lab.json("share", "--all", *flags, user=user))
                       for flags in ((), ("--direct",)))
        assert direct["source"] == "slurm"
        seen[:] = hub, direct
        return hub["source"] == "hub" and hub["accounts"] == direct["accounts"] and hub
    try:
        return wait_for(agreed)
    except AssertionError as error:
        raise AssertionError(json.dumps(seen) + lab.hub.log) from error


def check_fair_tree(lab, user=None):
    ours, theirs = rows_of(both_ways(lab, user)), sshare(lab, user)
    assert set(ours) == set(theirs)
    for key, row in theirs.items():
        if key == ("root", "", ""):
            continue
        row = {**row, "NormShares": "" if row["RawShares"] == "parent" else row["NormShares"]}
        assert str(ours[key]["raw_shares"]) == row["RawShares"]
        for name, field in (("share", "NormShares"), ("usage", "EffectvUsage"),
                            ("level_fs", "LevelFS"), ("fair_share", "FairShare"),
                            ("raw_usage", "RawUsage"), ("cluster_usage", "NormUsage")):
            if name in ours[key]:
                value = ours[key][name]
                assert (value if value is None else float(value)) == (
                    float(row[field]) if row[field] else None), (key, name)
    return ours


def test_the_figures_are_sshares(lab):
    rows = check_fair_tree(lab)
    assert rows["nlp", "", ""]["level_fs"] == "inf" and rows["phys", "alice", "gpu"]["usage"] == 1
    assert rows["phys", "", ""]["cluster_share"] == pytest.approx(100 / 201 * 3 / 4, abs=1e-6)
    assert [each["account"] for each in lab.json("share", user="alice")["accounts"]] == [
        "phys", "vision"]
    assert "no account 'nope'" in lab.sweat("share", "nope", status=1).stderr


def test_private_data_hides_what_it_hides_from_sshare(lab):
    reconfigure(lab, "PrivateData=usage,users,accounts")
    assert set(check_fair_tree(lab, "alice")) == {
        ("phys", "alice", "gpu"), ("phys", "alice", "long"), ("vision", "alice", "")}
    coordinator = check_fair_tree(lab, "carol")
    assert ("phys", "bob", "") in coordinator and ("nlp", "bob", "") not in coordinator


def test_the_classic_algorithm_with_slurmdbd_down(lab):
    fair_tree = rows_of(lab.json("share", "--all", "--direct"))
    reconfigure(lab, "PriorityFlags=NO_FAIR_TREE", "PrivateData=users,accounts",
                without=["PrivateData"])
    lab.control("stop", "slurmdbd")
    restart_hub(lab)
    answer, theirs = both_ways(lab, "alice"), sshare(lab, "alice")
    assert answer["algorithm"] == "classic" and set(rows_of(answer)) == set(theirs)
    for key, row in rows_of(answer).items():
        assert (row["level_fs"], row["fair_share"]) == (None, float(theirs[key]["FairShare"]))
        # Slurm itself multiplies the shares here, which checks our product under Fair Tree.
        for name in ("share", "cluster_share"):
            assert row.get(name) == pytest.approx(fair_tree[key].get(name), abs=2e-6) or (
                key == ("root", "", ""))
    wait_for(lambda: "accounting does not answer" in lab.sweat("share", "sci").stderr)


def test_with_the_controller_down_the_hub_has_old_figures(lab):
    lab.control("stop", "slurmctld")
    assert "Unable to contact" in lab.sweat("share", "--direct", status=1).stderr
    wait_for(lambda: lab.json("share", "sci")["scheduler"]["stale"])
    result = lab.sweat("share", "sci")
    assert "49.75% of the cluster" in result.stdout and "s old, from" in result.stderr
    lab.control("start", "slurmctld")


def test_no_accounting(lab):
    reconfigure(lab, without=["AccountingStor", "TRESBillingWeights"])
    assert "keeps no accounting" in lab.sweat("share", "--direct", status=1).stderr
    restart_hub(lab)
    wait_for(lambda: "keeps no accounting" in lab.sweat("share", status=None).stderr)
