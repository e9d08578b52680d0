"""Runs the cmocka programs, each in an empty folder."""
import os
from pathlib import Path

import pytest

from harness.process import BUILD, run


@pytest.mark.parametrize("name", sorted(path.stem for path in Path(__file__).parent.glob("*.c")))
def test_unit(name, tmp_path):
    corpus = {key: value for key, value in os.environ.items() if key == "SWEAT_CORPUS"}
    result = run(["env", "-C", tmp_path, BUILD / "tests" / f"unit-{name}"], None, **corpus)
    output = result.stdout + result.stderr
    assert result.returncode == 0 and "PASSED" in output, output
    if "SKIPPED" in output:
        pytest.skip(f"part of unit/{name}.c needs SWEAT_CORPUS; the rest passed")
