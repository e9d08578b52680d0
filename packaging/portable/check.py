#!/usr/bin/python3
"""Checks that every file in a folder needs only the folder itself and glibc 2.28."""
import argparse
import functools
import os
import re
import sys
from pathlib import Path
from typing import Iterator

from elf import GLIBC, Elf, is_elf, read_elf

NEWEST_GLIBC = (2, 28)
LOADER = "/lib64/ld-linux-x86-64.so.2"

read_once = functools.cache(read_elf)


def glibc_has(version: str) -> bool:
    """Names without a number, such as GLIBC_PRIVATE and GLIBC_ABI_DT_RELR, do not pass."""
    match = re.fullmatch(r"GLIBC_(\d+)\.(\d+)(\.\d+)?", version)
    return bool(match) and (int(match[1]), int(match[2])) <= NEWEST_GLIBC


def elf_faults(path: Path, elf: Elf, folder: Path) -> Iterator[str]:
    if elf.loader not in ([], [LOADER]):
        yield f"asks for the loader {elf.loader[0]}"
    if elf.runpath:
        yield "has a RUNPATH, which LD_LIBRARY_PATH would override"
    places = []
    for entry in elf.rpath:
        place = Path(entry.replace("$ORIGIN", str(path.parent), 1)).resolve()
        if entry.startswith("$ORIGIN") and place.is_relative_to(folder):
            places.append(place)
        else:
            yield f"looks for libraries in '{entry}', which does not move with the folder"
    found = {}
    for name in sorted(set(elf.libraries) - GLIBC):
        copies = [place / name for place in places if "/" not in name
                  and is_elf((place / name).resolve())]
        if copies:
            found[name] = read_once(copies[0].resolve())
        else:
            yield f"needs {name}, which it would not find in the folder"
    for name, version in elf.needed_versions:
        if name in GLIBC and not glibc_has(version):
            yield f"needs {version} of {name}"
        elif name in found and version not in found[name].defined_versions:
            yield f"needs {version}, which the folder's {name} lacks"


def file_faults(path: Path, folder: Path, built_in: str) -> Iterator[str]:
    if path.is_symlink():
        if path.readlink().is_absolute() or not (
                path.exists() and path.resolve().is_relative_to(folder)):
            yield f"is a link to {path.readlink()}, which does not move with the folder"
        return
    if path.name in GLIBC:
        yield "is part of glibc, which must be the machine's own"
    # Whoever could make that path on another machine would choose what the libraries load.
    if built_in and path.is_file() and os.fsencode(built_in) in path.read_bytes():
        yield f"names {built_in}"
    try:
        if is_elf(path):
            yield from elf_faults(path, read_once(path), folder)
    except ValueError as error:
        yield f"cannot be read: {error}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--built-in", default="", metavar="PATH",
                        help="a path of this machine, which no file may name")
    options = parser.parse_args()
    folder = options.folder.resolve()
    paths = sorted(folder.rglob("*"))
    faults = [f"{path.relative_to(folder)} {fault}" for path in paths
              for fault in file_faults(path, folder, options.built_in)]
    count = sum(map(is_elf, paths))
    if faults or not count:
        sys.exit("\n".join(faults) or f"{folder} holds no program")
    print(f"{count} programs and libraries need only each other and glibc",
          ".".join(map(str, NEWEST_GLIBC)))


if __name__ == "__main__":
    main()
