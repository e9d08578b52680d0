"""`sweat job ID --log`, on output written for the test in the words of the real programs."""
import json
import os
import time

import pytest

from harness.frames import job

INFO = "n1:7:9 [0] NCCL INFO "
BOOTSTRAP = f"{INFO}Bootstrap : Using eth0:10.0.0.1<0>\n{INFO}NET/Socket : Using [0]eth0\n"
TIMEOUT = "[Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9)"
GPU_FULL = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."


class Logs:
    """Job 1 has two nodes and two files. Job 2 has one node, and no file that is known."""

    def __init__(self, hub, folder):
        self.hub = hub
        self.output, self.errors = folder / "1.out", folder / "1.err"
        now = int(time.time())
        hub.poll(now, job(1, now - 20, [("n1", 0), ("n2", 0)], output=str(self.output),
                          errors=str(self.errors)), job(2, now - 20, [("n1", 1)]))

    def of(self, text, job_id=1):
        self.output.write_bytes(text.encode(errors="surrogateescape"))
        return self.read("--log-file", self.output, job_id=job_id)

    def read(self, *flags, job_id=1):
        return json.loads(self.hub.cli("job", job_id, "--json", *flags).stdout)["log"]


@pytest.fixture
def logs(hub, tmp_path):
    return Logs(hub, tmp_path)


def test_the_transport_is_the_one_that_carries_the_data(logs):
    assert logs.of(BOOTSTRAP) == {"files": [{"path": str(logs.output), "error": None}],
                                  "transport": None, "items": []}
    healthy = logs.of(f"{BOOTSTRAP}{INFO}Using network IB\n{INFO}Using network IBn1:8:9 [1]\n")
    assert [(item["line"], item["advice"]) for item in healthy["items"]] == [(3, None)]
    assert healthy["transport"] == "IB"
    assert logs.of(f"{INFO}Ring 00 : 7 -> 8 [send] via NET/AWS Libfabric/0/GDRDMA")[
        "transport"] == "AWS Libfabric"
    mixed = logs.of(f"{INFO}Using network IB\r\n" * 3 + f"{INFO}Using network Socket\n")
    assert mixed["transport"] == "Socket"
    assert [(item["count"], bool(item["advice"])) for item in mixed["items"]] == [
        (3, False), (1, True)]
    alone, = logs.of(f"{INFO}Using network Socket\n", job_id=2)["items"]
    assert alone["advice"] is None and "only between nodes" in alone["meaning"]


def test_each_trouble_is_named_and_its_near_misses_are_not(logs):
    for line, kind, word in (
            (TIMEOUT, "timeout", "collective"),
            ("DistStoreError: Timed out after 901 seconds waiting for clients.", "timeout", "meet"),
            ("*** JOB 1 ON n1 CANCELLED AT 12:00 DUE TO TIME LIMIT ***", "timeout", "limit"),
            (GPU_FULL, "out_of_memory", "GPU"),
            ("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 9 bytes.",
             "out_of_memory", "GPU"),
            ("NCCL WARN Cuda failure 2 'out of memory'", "out_of_memory", "GPU"),
            ("error: Detected 1 oom_kill event in StepId=1.0.", "out_of_memory", "host"),
            ("srun: error: n1: task 0: Out Of Memory", "out_of_memory", "host"),
            ("NCCL WARN NET/IB : Got completion from peer n2 with error 12", "nccl_error", "RoCE"),
            ("ncclSystemError: System call failed.", "nccl_error", "NCCL")):
        item, = logs.of(f"step 1\n{line}\n{line}\n")["items"]
        assert (item["kind"], item["count"], item["line"], item["text"]) == (kind, 2, 2, line)
        assert word in item["meaning"] and item["advice"]
    assert not logs.of(f"{INFO}NCCL_IB_TIMEOUT set by environment to 22.\ntimeout=1800\n"
                       "NCCL WARN NET/OFI Only EFA provider is supported\n"
                       "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2GiB. The "
                       "caller indicates that this is not a failure\n")["items"]


def test_both_files_are_read_and_the_terminal_is_safe(logs):
    logs.output.write_text(f"{INFO}Using network Socket\n")
    logs.errors.write_bytes(b"1%\r2%\r\0\0\xff\x1b[2J" + GPU_FULL.encode())
    assert [item["file"] for item in logs.read("--log")["items"]] == [
        str(logs.output), str(logs.errors)]
    text = logs.hub.cli("job", 1, "--log").stdout
    assert "TCP sockets" in text and f"{logs.errors}:1" in text and "\x1b" not in text
    assert "--log-file" in logs.hub.cli("job", 2, "--log").stdout


def test_what_is_no_file_is_named_and_not_waited_for(logs):
    os.mkfifo(logs.output)
    assert [file["error"] for file in logs.read("--log")["files"]] == [
        "not a regular file", "No such file or directory"]
    text = logs.hub.cli("job", 1, "--log-file", "/dev/zero").stdout
    assert "cannot be read" in text and "was found" not in text


def test_a_line_of_any_length_is_searched(logs):
    """The marks lie across every multiple of 128 KiB."""
    with open(logs.output, "wb") as file:
        for _ in range(8):
            file.write(b"x" * ((1 << 17) - 20 - file.tell() % (1 << 17)) + TIMEOUT.encode() + b"\n")
        for _ in range(16):
            file.write(b"#" * (1 << 20))
        file.write(GPU_FULL.encode() + b"#" * (1 << 20))
    try:
        full, timeout = logs.read("--log")["items"]
    finally:
        logs.output.unlink()
    assert (timeout["count"], full["count"], full["line"]) == (8, 1, 9)
    assert GPU_FULL in full["text"] and len(full["text"]) <= 240
