"""What the benchmarks share: flags, folders, and how a result is shown."""
import argparse
import contextlib
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator, Optional

from hub import BenchError


def parse(description: str, **numbers: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=Path("build"))
    for name, default in numbers.items():
        parser.add_argument("--" + name.replace("_", "-"), type=int, default=default,
                            help=f"{default} by default")
    return parser.parse_args()


@contextlib.contextmanager
def folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sweat-bench.") as path:
        yield Path(path)


def verdict(value: float, most: float) -> str:
    return f"target {most:.4g} or less: {'met' if value <= most else 'MISSED'}"


def show_ratio(what: str, unit: str, ours: float, theirs: float,
               target: Optional[float] = None) -> None:
    digits = 0 if min(ours, theirs) >= 20 else 2
    print(f"{what}: sweat {ours:,.{digits}f} {unit}, VictoriaMetrics {theirs:,.{digits}f} {unit}, "
          f"ratio {ours / theirs:.2f}" + (f" ({verdict(ours / theirs, target)})" if target else ""),
          flush=True)


def run(main: Callable[[], None]) -> None:
    try:
        main()
    except BenchError as error:
        sys.exit(f"{sys.argv[0]}: {error}")
