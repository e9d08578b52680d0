"""Sound inputs for each fuzz target to start from. Binary ones come from the fixtures, and Slurm's
from the lab; the rest are written here. world.c explains the lines that start with ==."""
import contextlib
import gzip
import re
import sqlite3

from harness import frames
from harness.process import BUILD, ROOT

FIXTURES = ROOT / "tests" / "fixtures"
NOW = 1772366400
JOB = "sys/fs/cgroup/system.slice/slurmstepd.scope/job_7"
PORT = "sys/class/infiniband/mlx5_0/ports/1"


def machine(n):
    return f"""== proc/stat
cpu  {n}00 1 {n}0 {n}000 5 0 1 0 0 0
cpu0 {n}00 1 {n}0 {n}000 5 0 1 0 0 0
== proc/meminfo
MemTotal: 1000 kB
MemFree: 200 kB
MemAvailable: 600 kB
== proc/diskstats
 8 0 sda {n} 0 {n}6 {n}0 {n} 0 {n}8 {n}0 0 {n}00 {n}00
== proc/net/dev
Inter-|
 face |
  eth0: {n}000 {n}0 0 0 0 0 0 0 {n}000 {n}0 0 0 0 0 0 0
== proc/self/mountinfo
1 1 0:50 / /my\\040data rw shared:1 - nfs4 srv:/a rw
== proc/self/mountstats
device srv:/a mounted on /my\\040data with fstype nfs4 statvers=1.1
\tbytes:\t{n}0 {n} {n}0 {n} {n}0 {n} 0 0
\tper-op statistics
\t       READ: {n} {n} 0 1 1 {n}5 {n}25 {n}30 0
== {PORT}/state
4: ACTIVE
== {PORT}/counters/port_rcv_data
{n}000
== {PORT}/counters/port_xmit_data
{n}000
== proc/fs/lustre/llite/scratch-ffff01/stats
read_bytes {n} samples [bytes] 1 4096 {n}000
== sys/fs/cgroup/cgroup.controllers
cpu memory
== sys/devices/system/cpu/present
0-3,8
== {JOB}/cpu.stat
usage_usec {n}000000
== {JOB}/memory.current
4096
== {JOB}/memory.stat
inactive_file 100
== {JOB}/cpuset.cpus
0-1
== proc/42/cgroup
0::/system.slice/slurmstepd.scope/job_7/step_0/user/task_0
== proc/42/status
Name:\tpython
Uid:\t1001\t1001
"""


def log(header, row):
    return header + "".join(row.format(second=second) for second in range(10, 24))


WRITTEN = {
    "alerts": ["gpu.temperature > 80", "gpu.mem_used >= 4.5 GiB", "state == hung", "finding == xid",
               "partition:gpu", "webhook:https://a:b@example.org/c?d", "mail:a@example.org",
               '{"name": "hot", "when": "gpu.power < 90 W", "for": "5m", "severity": "info"}'],
    "export": ['== answer\n{"metric": {"__name__": "sweat_gpu_util_percent", "subject": "1"}, '
               f'"values": [1, 2.5], "timestamps": [{NOW}000, {NOW + 10}000]}}\n'],
    "hostlist": ["gpu[01-04,9],a[1-2]b[3-4]", "/dev/nvidia[0-3]"],
    "kernel": ["4,10,5000000,-;NVRM: Xid (PCI:0000:18:00): 79, pid=42, name=python, GPU has fallen"
               " off the bus.\n4,11,5000001,-;nvidia-nvswitch0: SXid (PCI:0000:c1:00.0): 12028, "
               "Non-fatal\n SUBSYSTEM=pci\n",
               "[2026-03-01T12:00:00.123] [7.batch] error: Detected 1 oom-kill event(s)\n",
               "Mar  1 12:00:00 n1 slurmd[5]: error: prolog failed\n"],
    "logs": [log("timestamp, index, utilization.gpu [%], memory.used [MiB], power.draw [W]\n",
                 "2026/03/01 12:00:{second}.100, 0, 93 %, 400 MiB, [N/A]\n"),
             log("# Date Time gpu pwr gtemp sm mem\n# YYYYMMDD HH:MM:SS Idx W C % %\n",
                 "20260301 12:00:{second} 0 250 60 99 -\n"),
             log("#Entity GPUTL SMACT POWER\nID\n", "GPU 0 {second} 0.5 250.1\n"),
             log("columns=index,utilization.gpu\n", "0, {second}\n")],
    "request": ["Authorization: Bearer sweat_abc\nsince=1h\npoints=20\nall=true\nnode=n[1-2]\n"
                "job=7_1\nlimit=5\ncursor=10\n",
                "Remote-User: alice\nSweat-Proxy-Secret: x\nCookie: a=b; sweat=c\n",
                "Authorization: TC3-HMAC-SHA256 Credential=AKIDfuzz/2026-03-01/monitor/tc3_request,"
                f" SignedHeaders=content-type;host, Signature={'0' * 64}\nX-TC-Timestamp: {NOW}\n"
                "Host: hub\nContent-Type: application/json\n\n"
                '{"Namespace": "QCE/TI_TRAINTASK", "MetricName": "TaskGpuutil", "Period": 60, '
                '"StartTime": "2026-03-01T12:00:00+08:00", "Instances": [{}]}'],
    "scrape": ["GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n", "HEAD /metrics?a HTTP/1.0\n\n"],
    "sources": [machine(1) + machine(2)],
    "words": ["1h30m", "2026-03-01 12:00", "2026-03-01T12:00:00+08:00", "64M", "4.10", "12_3",
              "[::1]:8370", "gpu10\ngpu9", "GPU_POWER gpu 0\nTIME board *\n", "=a,\"\x1b"],
}


def stored(folder, *queries):
    path = folder / "seeds.db"
    path.write_bytes(gzip.decompress((FIXTURES / "store-5.db.gz").read_bytes()))
    with contextlib.closing(sqlite3.connect(path)) as store:
        return [[body for body, in store.execute(f"SELECT DISTINCT {query} LIMIT 20") if body]
                for query in queries]


def seeds_for(target, folder):
    recording = (FIXTURES / "recording-1.swf").read_bytes()
    if target == "frames":
        return [each[-1] for each in frames.split(recording)][:20] + stored(
            folder, "body FROM frames")[0]
    if target == "sheaves":
        return stored(folder, "body FROM sheaves")[0]
    if target == "chunks":
        periods = stored(folder, *(f"body FROM chunks_{period}"
                                   for period in ("10s", "60s", "300s", "1h", "1d")))
        return [bytes([at]) + body for at, bodies in enumerate(periods) for body in bodies]
    if target == "records":
        return sum(stored(folder, "summary FROM runs", *(f"body FROM {table}" for table in (
            "runs", "checkpoints", "alert_rules", "sentries"))), [])
    if target == "slurm":
        whole = (ROOT / "tests" / "fuzz" / "slurm-22.05.txt").read_bytes()
        return [whole, *re.split(rb"(?m)^(?=== )", whole)]
    if target == "settings":
        text = (BUILD / "packaging" / "sweat.conf").read_bytes()
        return re.split(rb"(?m)^(?=\[)", b"\n".join(re.findall(rb"(?m)^#?(\[.*|\w+ =.*)", text)))
    return [text.encode() for text in WRITTEN[target]] + [recording[:4000]] * (target == "logs")
