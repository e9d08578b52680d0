"""The benchmark of the scheduler's views, on a small generated cluster."""
import argparse
import sys

from harness.process import ROOT

sys.path.insert(0, str(ROOT / "bench"))

import views  # noqa: E402


def test_it_tells_a_square_from_a_line():
    sizes = [500, 1600, 5000]
    assert not views.grows_too_fast(sizes, [20 + size / 50 for size in sizes])
    assert views.grows_too_fast(sizes, [size * size / 1e4 for size in sizes])
    assert views.grows_too_fast(sizes, [50 + size * size / 3e4 for size in sizes])


def test_every_view_answers_on_the_generated_cluster():
    site, = views.measure_all(argparse.Namespace(nodes=[60], repeats=1, views=[]))
    assert len(site.costs) == 3 * len(site.views) - 1
    assert all(ms > 0 and mib > 0 for ms, mib in site.costs.values())
