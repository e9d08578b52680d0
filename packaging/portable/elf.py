"""What an ELF file asks of the machine that loads it, as binutils' readelf tells."""
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# The parts of glibc that every machine has. libcrypt and libnsl are no longer among them.
GLIBC = {"ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0",
         "libresolv.so.2", "librt.so.1", "libutil.so.1"}


@dataclass
class Elf:
    loader: list[str]
    libraries: list[str]
    rpath: list[str]
    runpath: list[str]
    needed_versions: list[tuple[str, str]]  # a library, and a version of its symbols
    defined_versions: set[str]


def is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def read_elf(path: Path) -> Elf:
    """Raises ValueError if the file is damaged."""
    result = subprocess.run(["readelf", "--wide", "--segments", "--dynamic", "--version-info",
                             path], capture_output=True, text=True, errors="replace",
                            env={**os.environ, "LC_ALL": "C"})
    if result.returncode or "Error" in result.stderr:
        raise ValueError(result.stderr.strip().partition("\n")[0])
    text = result.stdout

    def entries(tag: str) -> list[str]:
        return re.findall(rf"\({tag}\).*?\[(.*)\]", text)

    def folders(tag: str) -> list[str]:
        return [folder for entry in entries(tag) for folder in entry.split(":")]
    return Elf(
        loader=re.findall(r"program interpreter: (.*)\]", text),
        libraries=entries("NEEDED"), rpath=folders("RPATH"), runpath=folders("RUNPATH"),
        needed_versions=[(library, version) for library, lines in
                         re.findall(r"File: (\S+).*\n((?:.*Name: .*\n)*)", text)
                         for version in re.findall(r"Name: (\S+)", lines)],
        defined_versions=set(re.findall(r"Index: .* Name: (\S+)", text)))
