"""Tencent's QCE/TI_TRAINTASK, whose published names and units are in the fixture."""
import csv
import json

import pytest

from harness.process import BUILD, ROOT, run

# Each published unit, as the catalogue's unit and how many of those it is.
UNITS = {"%": ("%", 1), "ms": ("ms", 1), "MHz": ("MHz", 1), "Count": ("ops/s", 1),
         "pps": ("packets/s", 1), "MBytes": ("bytes", 2 ** 20), "GBytes": ("bytes", 2 ** 30),
         "Bytes/s": ("bytes/s", 1), "KBytes/s": ("bytes/s", 2 ** 10),
         "MBytes/s": ("bytes/s", 2 ** 20), "Mbps": ("bytes/s", 1e6 / 8)}


def listed(*flags):
    items = json.loads(run([BUILD / "sweat", "metrics", "--json", *flags]).stdout)
    assert len({item["name"] for item in items}) == len(items)
    return {item["name"]: item for item in items}


def test_all_102_names_follow_from_the_catalogue_in_their_units():
    with open(ROOT / "tests" / "fixtures" / "traintask-names.tsv") as file:
        published = list(csv.DictReader(file, delimiter="\t"))
    catalogue, mapping = listed(), listed("--traintask")
    assert len(published) == 102 and set(mapping) == {row["name"] for row in published}
    for row in published:
        entry = mapping[row["name"]]
        inputs = [catalogue[name] for name in entry["metrics"]]
        unit, = {metric["unit"] for metric in inputs}
        assert (entry["dimension"], entry["unit"]) == (
            row["dimension"], "MHz" if "Clock" in row["name"] else row["unit_as_published"])
        assert (("%", 100 / entry["factor"]) if entry["rule"] == "ratio" else
                (unit, pytest.approx(1 / entry["factor"]))) == UNITS[entry["unit"]], entry
        assert row["dimension"] != "InstanceGpuNum" or inputs[0]["domain"] == "gpu"


def test_a_name_and_its_metric_speak_of_the_same_thing():
    words = {"Read": "read", "Write": "write", "Rx": "rx", "Tx": "tx", "RdmaIn": "rdma.rx",
             "RdmaOut": "rdma.tx", "Fp16": "fp16", "Fp32": "fp32", "Fp64": "fp64", "Pcie": "pcie",
             "Nvlink": "nvlink", "Enc": "encoder", "Dec": "decoder", "Latency": "latency",
             "SmClock": "sm_clock", "MemoryClock": "mem_clock", "Disk": ("disk", "iowait")}
    for name, entry in listed("--traintask").items():
        for word, parts in words.items():
            parts = parts if isinstance(parts, tuple) else (parts,)
            assert word not in name or all(
                any(part in metric for part in parts) for metric in entry["metrics"]), entry
