"""Reading other tools' logs, and recordings, as frames."""
import csv
import gzip
import json
import re

import pytest

from harness.frames import frame
from harness.process import BUILD, run

DUMP = BUILD / "tests" / "dump-input"
MIB = 1 << 20
NOON = 1772366400  # 2026-03-01 12:00:00 UTC
HEADER = "timestamp, index, name, utilization.gpu [%], memory.used [MiB], power.draw [W]\n"
UNINDEXED = "timestamp, utilization.gpu [%], memory.used [MiB]\n"


def dump(path, columns="", interval_ms=None, zone="UTC"):
    words = [DUMP, path, columns] + ([interval_ms] if interval_ms else [])
    return json.loads(run(words, TZ=zone).stdout)


@pytest.fixture
def save(tmp_path):
    def save(data):
        (tmp_path / "log").write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / "log"
    return save


@pytest.fixture
def read(save):
    return lambda data, **options: dump(save(data), **options)


@pytest.fixture
def refusal(save):
    return lambda data, columns="": run([DUMP, save(data), columns], 1).stderr


def each(result, key="gpu.util"):
    return [gpu.get(key) for gpu in result["gpus"]]


def warns(result, pattern):
    return any(re.search(pattern, warning) for warning in result["warnings"])


def has(gpu, **metrics):
    return {name: gpu.get("gpu." + name) for name in metrics} == metrics


def stamp(seconds):
    minutes, rest = divmod(seconds, 60)
    return f"2026/03/01 {12 + int(minutes) // 60}:{int(minutes) % 60:02}:{rest:06.3f}"


def query(seconds=range(30), utils=(90, 10)):
    return HEADER + "".join(
        f"{stamp(at)}, {index}, NVIDIA H100, {util} %, 2048 MiB, 300.50 W\n"
        for at in seconds for index, util in enumerate(utils))


def unindexed():
    return [f"{stamp(at + index * 0.003)}, {util} %, 100 MiB\n"
            for at in range(40) for index, util in enumerate((90, 50, 10))]


def table(second, utils, processes=(), memory=1024):
    rule = "+" + "-" * 77 + "+\n"
    text = f"Sun Mar  1 12:00:{second:02} 2026   \n{rule}| NVIDIA-SMI 550.54 |\n"
    text += "| Fan  Temp  Perf  Pwr:Usage/Cap| Memory-Usage | GPU-Util  Compute M. |\n"
    for index, util in enumerate(utils):
        text += (f"|   {index}  Tesla T4     On   | 00000000:3{index}:00.0 Off |      0 |\n"
                 f"| N/A   41C    P0    35W /  70W |  {memory}MiB / 15360MiB | {util}  Default |\n"
                 f"|      |      |    N/A |\n{rule}")
    text += f"\n{rule}| Processes:  |\n|  GPU   GI   CI   PID   Type   Name |\n|=====|\n"
    text += "".join(f"|  {index}  N/A  N/A  4242  C  python  900MiB |\n" for index in processes)
    return text + rule


def test_real_logs_have_the_expected_means(corpus):
    folder = corpus / "gpu-logs"
    with open(folder / "expected.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        means = each(dump(folder / row["file"], row["args"].removeprefix("--columns ")))
        wanted = row["util_means"].split(",")
        assert len(means) == len(wanted), row["file"]
        for mean, text in zip(means, wanted):
            assert text == "*" or abs(mean - float(text)) <= 2, row["file"]
    assert "utilization.gpu" in run([DUMP, folder / "no-utilisation.csv"], 1).stderr
    assert "--columns" in run([DUMP, folder / "headerless.csv"], 1).stderr
    assert warns(dump(folder / "a100-torn-lines.csv"), "jumps back")


def test_the_forms_of_one_real_capture_agree(corpus, read):
    captures = [path for path in (corpus / "nvidia-smi").glob("*/*.txt") if "mig" not in path.name]
    assert captures
    for path in captures:
        parts = re.split(r"^#{40,}\n", path.read_text(), flags=re.M)
        forms = [read(body) for title, body in zip(parts[1::2], parts[2::2])
                 if re.match(r"# load :: (nvidia-smi|query-gpu|dmon)", title)]
        assert [form["format"] for form in forms] == [
            "nvidia-smi table", "nvidia-smi CSV", "nvidia-smi dmon"], path
        (shown,), (queried,), (monitored,) = (form["gpus"] for form in forms)
        for key in ("bus", "gpu.mem_total", "gpu.power_limit"):
            assert shown[key] == queried[key], (path, key)
        assert abs(monitored["gpu.temperature"] - queried["gpu.temperature"]) < 15, path


def test_a_query_gives_every_metric_in_the_catalogues_units(read):
    cells = {
        "timestamp": stamp(0), "uuid": "GPU-1234", "pci.bus_id": "00000000:3B:00.0", "index": 3,
        "name": "NVIDIA A40", "utilization.gpu [%]": "70 %", "utilization.memory [%]": "20 %",
        "memory.used [MiB]": "5 MiB", "memory.total": 10, "fan.speed [%]": "[N/A]",
        "power.limit [W]": "300.00 W", "enforced.power.limit [W]": "250.00 W",
        "power.max_limit [W]": "400.00 W", "clocks.current.graphics [MHz]": "900 MHz",
        "clocks.sm": 1200, "clocks.max.sm [MHz]": "1700 MHz", "temperature.gpu.tlimit": 20,
        "temperature.gpu": 60, "clocks_throttle_reasons.active": "0x0000000000000024",
        "clocks_event_reasons.hw_slowdown": "Not Active"}
    result = read(", ".join(cells) + "\n" + ", ".join(map(str, cells.values())) + "\n")
    gpu, = result["gpus"]
    assert (result["format"], result["has_clock"], result["warnings"]) == (
        "nvidia-smi CSV", True, [])
    assert [gpu[key] for key in ("node", "index", "uuid", "bus", "model", "start")] == [
        "unnamed", 3, "GPU-1234", "0000:3b:00", "NVIDIA A40", NOON]
    assert has(gpu, util=70, mem_activity=20, mem_used=5 * MIB, mem_total=10 * MIB, fan=None,
               power_limit=250, sm_clock=1200, sm_clock_max=1700, temperature=60,
               throttle_power=100, throttle_thermal=100, throttle_hardware=0)


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.encode("utf-16-be"),
    lambda text: text.encode("utf-8-sig"),
    lambda text: gzip.compress(text.encode()),
    lambda text: text.replace("\n", "\r"),
    lambda text: text.rstrip(),
    lambda text: text.replace(" ", "\xa0").replace("90", "\x1b[32m90\x1b[0m"),
    lambda text: text.replace(", ", ";").replace("300.50", "300,5").replace("2048", "2.048"),
    lambda text: re.sub(r" (%|MiB|W)", "", text),
    lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(", ", ";")),
    lambda text: text.replace("300.50", "300,50"),
    lambda text: text.replace(", ", "\t"),
    lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    lambda text: text.replace("W\n", "W\n" + HEADER + "\n,,,,,\n"),
    lambda text: "\0" * 5001 + text.replace("W\n", "W\n\0\0\0", 3),
    lambda text: "# GPU utilization\n" + text,
])
def test_an_ordinary_file_reads_as_a_clean_one(read, change):
    clean = read(query())
    assert each(clean) == [90, 10] and each(clean, "seconds") == [30, 30]
    assert clean["is_all_read"] and read(change(query())) == clean


def test_stdin_may_be_a_compressed_pipe(save):
    result = run(["sh", "-c", 'gzip -c "$1" | "$0" -', DUMP, save(query())])
    assert each(json.loads(result.stdout)) == [90, 10]


def test_titles_and_torn_lines_are_counted(read):
    torn = f"{stamp(30)}, 0, NVIDIA H100, 9{stamp(31)}, 0, NVIDIA H100, 5 %, 1 MiB, 1 W\n"
    result = read("GPU utilization\n" + query() + torn + "Killed\n")
    assert each(result) == [90, 10] and warns(result, "Skipped 3 lines.*first line 1")


@pytest.mark.parametrize("unit", ["", " %"])
@pytest.mark.parametrize("end", ["", "\0\0\0\n"])
def test_a_number_that_may_be_cut_is_not_read(read, unit, end):
    result = read("time,gpu_util\n" + "".join(f"{at},95{unit}\n" for at in range(5)) + "5,9" + end)
    assert each(result) == [95] and warns(result, "Skipped 1 line ")


def test_a_cut_gzip_file_is_read_up_to_the_cut(read):
    result = read(gzip.compress(query(range(2000)).encode())[:-500])
    assert each(result) == [90, 10] and warns(result, "cut off")


def test_a_sample_covers_the_time_to_the_next_but_not_a_gap(read):
    rows = [(0, 100), (3, 0), (4, 0), (5, 0), (6, 0), (3000, 0), (3001, 0), (3002, 0)]
    result = read("elapsed,util\n" + "".join(f"{at},{util}\n" for at, util in rows))
    assert each(result, "seconds") == [10] and each(result) == [30]
    assert not result["has_clock"] and warns(result, "1 gap ")


def test_a_slower_run_in_the_same_file_has_no_gaps(read):
    assert each(read(query([*range(100), *range(120, 720, 60)])), "seconds") == [720, 720]


def test_a_sawtooth_keeps_its_rhythm(read):
    gpu, = read("utilization.gpu\n" + "100\n0\n" * 30)["gpus"]
    assert has(gpu, util=50, gap_share=50, gap_rate=30)


def test_the_timeline_goes_on_where_time_jumps_back(read):
    result = read(query([*range(100, 130), *range(30)]))
    assert each(result, "seconds") == [60, 60] and warns(result, "jumps back 1 time, .* line 62")


def test_a_date_that_has_lost_its_start_is_not_another_date(read):
    result = read(HEADER + query()[len(HEADER) + 2:])
    assert each(result, "start") == [NOON, NOON] and each(result, "seconds") == [29, 30]
    assert len(result["warnings"]) == 1 and warns(result, "Skipped 1 line ")


def test_one_wild_time_is_a_torn_line(read):
    result = read(query().replace("2026/03/01 12:00:07.000, 1", "2062/03/01 12:00:07.000, 1"))
    assert each(result, "end") == [NOON + 30] * 2 and warns(result, "Skipped 1 line ")


@pytest.mark.parametrize("order", [reversed, lambda rows: sorted(rows, key=lambda row: row[25])])
def test_rows_in_another_order_are_sorted(read, order):
    result = read(HEADER + "".join(order(query().splitlines(True)[1:])))
    assert result["gpus"] == read(query())["gpus"] and warns(result, "sorted")


@pytest.mark.parametrize("form, start", [
    ("2026-03-01T12:00:{:02}Z", NOON), ("2026-03-01 14:00:{:02}.000000+02:00", NOON),
    ("2026/03/01 13:00:{:02}.000", NOON), ("01.03.2026 13:00:{:02}", NOON),
    ("Sun Mar  1 12:00:{:02} UTC 2026", NOON), ("Sun 01 Mar 2026 01:00:{:02} PM CET", NOON),
    ("20260301_1300{:02}", NOON), ("17723664{:02}", NOON), ("17723664{:02}000", NOON),
    ("17723664{:02}000000", NOON), ("17723664{:02}000000000", NOON), ("{}.0", 0),
    ("00:01:{:02}", 60)])
def test_timestamps(read, form, start):
    result = read("time,util\n" + "".join(form.format(at) + ",50\n" for at in (0, 2, 4)),
                  zone="CET-1")
    assert (each(result, "start"), each(result, "seconds")) == ([start], [6])
    assert result["has_clock"] == (start == NOON) and result["interval_ms"] == 2000


@pytest.mark.parametrize("times", [
    ("23:59:59", "00:00:00", "00:00:01"),
    ("2026-10-25 02:59:59", "2026-10-25 02:00:00", "2026-10-25 02:00:01"),
    ("01/03/2026 23:59:59", "02/03/2026 00:00:00", "02/03/2026 00:00:01")])
def test_midnight_and_the_end_of_summer_time_are_no_jumps(read, times):
    result = read("time,util\n" + "".join(f"{time},50\n" for time in times),
                  zone="CET-1CEST,M3.5.0,M10.5.0/3")
    assert each(result, "seconds") == [3] and result["warnings"] == []


def test_an_ambiguous_date_is_not_read_silently(read):
    assert warns(read("time,util\n01/03/2026 10:00:00,5\n"), "assumed the month")


def test_samples_that_share_a_coarse_time_all_count(read):
    result = read("time,gpu,util\n" + "".join(
        f"{NOON + at // 2},0,{at % 2 * 100}\n" for at in range(20)))
    assert each(result) == [50] and result["interval_ms"] == 500


def test_date_lines_time_the_rows_after_them(read):
    result = read("".join(f"Sun Mar  1 12:00:{at:02} UTC 2026\nutilization.gpu [%]\n80 %\n20 %\n"
                          for at in range(0, 50, 5)))
    assert each(result) == [80, 20] and each(result, "end") == [NOON + 50] * 2


def test_without_timestamps_the_interval_is_assumed_or_given(read):
    text = "index, utilization.gpu\n" + "0, 80\n1, 20\n" * 10
    assumed, given = read(text), read(text, interval_ms=60000)
    assert each(assumed, "seconds") == [10, 10] and warns(assumed, "assumed 1 s.*--interval")
    assert each(given, "seconds") == [600, 600] and given["warnings"] == []


def test_gpus_are_told_apart_by_bus(read):
    result = read("pci.bus_id, utilization.gpu\n" + "0000:1A:00.0, 80\n0000:3B:00.0, 20\n" * 5)
    assert each(result) == [80, 20] and each(result, "uuid") == ["unnamed-0", "unnamed-1"]


@pytest.mark.parametrize("lost", [[], [0], [30], [31], [32], [32, 33], [31, 34]])
@pytest.mark.parametrize("left", ["", "2026/03\n"])
def test_a_lost_row_does_not_shift_gpus_told_apart_by_time(read, lost, left):
    result = read(UNINDEXED + "".join(left if at in lost else row
                                      for at, row in enumerate(unindexed())))
    assert each(result) == [90, 50, 10] and warns(result, "rounds of 3")


def test_gpus_are_told_apart_by_repeated_headers(read):
    one = "utilization.gpu [%]\n80 %\n20 %\n"
    assert each(read(one * 9 + "utilization.gpu [%]\n20 %\n" + one * 9)) == [80, 20]


def test_gpus_are_told_apart_by_their_memory(read):
    one = "80, 9000\n20, 4\n"
    assert each(read("utilization.gpu, memory.used\n" + one * 30 + "8\n20, 4\n" + one * 30)) == [
        80, 20]


def test_rows_with_no_sign_of_several_gpus_are_one(read):
    result = read("utilization.gpu, memory.used\n" + "80, 900\n20, 900\n" * 30)
    assert each(result) == [50] and warns(result, "one GPU")


def test_one_pause_does_not_make_rounds(read):
    times = (0, 0.1, 0.2, 0.3, 10.3, 10.4)
    assert each(read(UNINDEXED + "".join(f"{stamp(at)}, 5 %, 1 MiB\n" for at in times))) == [5]


def test_a_long_log_keeps_its_gpus_apart_to_the_end(read):
    result = read("time,util\n" + "".join(
        f"{NOON + at}.00{index},{util}\n" for at in range(25000)
        for index, util in enumerate((90, 50, 10))))
    assert each(result) == [90, 50, 10] and each(result, "seconds") == [25000] * 3


def test_dmon(read):
    header = ("#Date Time gpu pwr gtemp sm mem pclk pviol tviol fb rxpci smutil\n"
              "#YYYYMMDD HH:MM:SS Idx W C % % MHz % bool MB MB/s GPM:%\n")
    rows = [f" 20260301  12:00:{at:02}  0  250  -  90  30  1400  25  1  64  2  45\n"
            for at in range(6)]
    result = read("".join(rows[:2] + [header] + rows[2:]))
    gpu, = result["gpus"]
    assert (result["format"], result["warnings"]) == ("nvidia-smi dmon", [])
    assert (gpu["start"], gpu["seconds"]) == (NOON, 6)
    assert has(gpu, util=90, mem_activity=30, power=250, temperature=None, sm_clock=1400,
               throttle_power=25, throttle_thermal=100, mem_used=64 * MIB, pcie_rx=2 * MIB,
               sm_active=45)


def test_dmon_with_a_time_put_before_each_line(read):
    lines = ["# gpu sm mem", "# Idx % %", "0 70 5", "0 70 5"]
    result = read("".join(f"2026-03-01 12:00:0{at}  {line}\n" for at, line in enumerate(lines)))
    assert (each(result), each(result, "start"), result["warnings"]) == ([70], [NOON + 2], [])


def test_dcgmi_has_ratios_and_gract_stands_in(read):
    result = read("#Entity  GRACT  SMACT  NVLTX  DVNAM\nID\n" + (
        "GPU 1  0.100  N/A  0  NVIDIA A100 80GB\nGPU 0  0.900  0.450  1000  NVIDIA A100 80GB\n"
        "GPU-I 7  0.5  0.5  0  N/A\n") * 4)
    assert result["format"] == "dcgmi dmon" and each(result) == [90, 10]
    assert each(result, "gpu.sm_active") == [45, None] and each(result, "gpu.nvlink_tx")[0] == 1000
    assert each(result, "model")[0] == "NVIDIA A100 80GB"
    assert warns(result, "GRACT") and warns(result, "4 lines on MIG")


def test_the_default_table(read):
    result = read("".join(table(at, ["75%", "0%"], [0, 0], memory=3) for at in range(0, 30, 5)))
    first = result["gpus"][0]
    assert (result["format"], result["warnings"]) == ("nvidia-smi table", [])
    assert each(result) == [75, 0] and each(result, "gpu.processes") == [2, 0]
    assert (first["model"], first["start"], first["seconds"]) == ("Tesla T4", NOON, 30)
    assert has(first, power=35, power_limit=70, temperature=41, fan=None, mem_used=3 * MIB)


def test_processes_that_a_container_hides_are_unknown(read):
    assert each(read(table(0, ["75%"])), "gpu.processes") == [None]


def test_a_table_before_a_csv_is_a_title(read):
    assert each(read(table(0, ["0%", "0%"]) + query())) == [90, 10]


@pytest.mark.parametrize("name", ["GPU Utilization (%)", "gpu_util_pct", "gpuLoad", "GPU %",
                                  "utilisation", "DCGM_FI_DEV_GPU_UTIL"])
def test_home_made_names_leave_out_what_is_ambiguous(read, name):
    gpu, = read(f"step,cpu_util,{name},mem %,memory,mem_used,mem_total_gb,Temp (C),power_mw\n"
                "1,5,60,30,700,900,2,55,150000\n")["gpus"]
    assert has(gpu, util=60, mem_activity=None, mem_used=None, mem_total=2048 * MIB,
               temperature=55, power=150)


def test_a_fraction_is_a_percentage_unless_the_header_says_so(read):
    fraction = read("t,gpu_load\n0,0.5\n1,1.0\n")
    assert each(fraction) == [75] and warns(fraction, "fraction")
    assert each(read("t,gpu_load (%)\n0,0.5\n1,1.0\n")) == [0.75]


def test_a_column_for_each_gpu(read):
    result = read("time,gpu0_util,gpu0_mem_used_mib,gpu1_util,power\n0,80,5,20,9\n1,80,5,20,9\n")
    assert each(result) == [80, 20] and each(result, "gpu.mem_used") == [5 * MIB, None]
    assert each(result, "gpu.power") == [None, None]


def test_each_host_has_its_own_frames(read):
    result = read("time,host,gpu,util\n" + "".join(
        f"{NOON + at},{host},0,{util}\n" for host, util in (("a", 80), ("b", 20))
        for at in range(100)))
    assert each(result, "node") == ["a", "b"] and each(result) == [80, 20]
    assert each(result, "start") == [NOON] * 2 and result["warnings"] == []


def test_an_index_that_counts_rows_is_no_gpu(read):
    assert each(read("index,util\n" + "".join(f"{at},40\n" for at in range(50)))) == [40]


def test_a_later_run_may_have_other_columns(read):
    result = read(query(range(10), [90]) + "utilization.gpu, index, timestamp\n" + "".join(
        f"10, 0, {stamp(at)}\n" for at in range(10, 20)))
    assert each(result) == [50] and result["warnings"] == []


def test_columns_name_a_log_with_no_header(read, refusal):
    text = query().removeprefix(HEADER)
    columns = "timestamp,index,name,utilization.gpu,memory.used,power.draw"
    assert read(text, columns=columns) == read(query(), columns="util") == read(query())
    assert "--columns" in refusal(text)
    assert "2 column names but 6 cells" in refusal(text, "timestamp,utilization.gpu")
    assert "names no GPU utilisation" in refusal(text, "timestamp,index")


@pytest.mark.parametrize("text, cause", [
    ("", "empty"), ("\n \n\0\0", "empty"), (HEADER, "no samples"),
    ("timestamp, power.draw [W]\n2026/03/01 12:00:00.000, 50 W\n", "no column.*utilization.gpu"),
    ("index, utilization.gpu [%]\n0, [N/A]\n", "unknown.*MIG"), (table(0, ["N/A"]), "MIG"),
    ("time,util\nat 5 past,50\n", 'cannot read "at 5 past" as a time'),
    ("# gpu pid type sm mem command\n0 42 C 90 10 python\n", "pmon"),
    ("NVIDIA-SMI has failed\a\n", r"starts with .NVIDIA-SMI has failed\\u0007"),
    ("time,util\n46082.5,1\n46082.50001,1\n", "count of days"),
    ("PK\3\4....", "zip"), ("SWF", "no whole frame")], ids=range(12))
def test_a_refusal_names_the_cause(refusal, text, cause):
    assert re.search(cause, refusal(text))


def test_a_recording_is_read_past_damage_and_up_to_a_cut(read):
    frames = [frame("n1", NOON + at, [{"gpu.util": 40}]) for at in range(0, 40, 10)]
    whole = read(gzip.compress(b"".join(frames)))
    assert (whole["format"], each(whole), whole["warnings"]) == ("recording", [40], [])
    hurt = read(frames[0] + b"junk" + b"".join(frames[1:])[:-3])
    assert each(hurt, "seconds") == [30] and warns(hurt, "4 damaged") and warns(hurt, "cut off")
