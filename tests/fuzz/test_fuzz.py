"""`make fuzz` runs each libFuzzer target from its seeds: a fixed number of times with a fixed seed,
or for SWEAT_FUZZ_SECONDS with a new one. What a target fails on is left in the fuzz build."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from fuzz.seeds import seeds_for
from harness.process import environment, run

FUZZ_BUILD = Path(os.environ["SWEAT_FUZZ_BUILD"])
PROGRAM = FUZZ_BUILD / "tests" / "fuzz" / "fuzz"
SECONDS = os.environ.get("SWEAT_FUZZ_SECONDS")


@pytest.mark.parametrize("target", run([PROGRAM]).stdout.split())
def test_fuzz(target, tmp_path):
    (tmp_path / "corpus").mkdir()
    for number, seed in enumerate(seeds_for(target, tmp_path)):
        (tmp_path / "corpus" / str(number)).write_bytes(seed)
    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-runs=3000", "-seed=1"]
    result = subprocess.run(
        [PROGRAM, "corpus", *length, "-timeout=30", f"-artifact_prefix={FUZZ_BUILD}/{target}-"],
        cwd=tmp_path, env=environment(FUZZ_TARGET=target), capture_output=True, text=True,
        errors="replace")
    assert result.returncode == 0, re.sub(r"(?m)^#\d+\t.*\n", "", result.stderr)[:3000]
    started, = re.findall(r"INITED cov: (\d+)", result.stderr)
    runs, reached = re.search(r"#(\d+)\tDONE +cov: (\d+)", result.stderr).groups()
    print(f"{target}: {runs} runs; {started} edges from the seeds, and {reached} in the end")
    assert int(reached) > int(started)
