"""Each page of the dashboard, in Chromium, against `make demo`. The cluster is simulated."""
import pytest

from harness.browser import browse
from harness.demo import demo
from harness.process import ROOT

SCRIPTS = sorted(path.stem for path in (ROOT / "tests" / "browser" / "pages").glob("*.mjs"))


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with demo(tmp_path_factory.mktemp("demo"), "2h") as hub:
        for number in range(1, 9):
            hub.token(f"user{number:02}")
        yield hub


@pytest.mark.parametrize("script", SCRIPTS)
def test_page(hub, script):
    browse(f"pages/{script}.mjs", url=hub.url, tokens=hub.tokens,
           link=hub.cli("web", who="user06").stdout.strip())
