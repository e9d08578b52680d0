#!/usr/bin/python3
"""Usage: gather.py CONDA_ENVIRONMENT FOLDER

Adds to a folder of installed programs the libraries that they need, and those libraries' licences.
"""
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from elf import GLIBC, is_elf, read_elf

ROOT = Path(__file__).resolve().parents[2]

# Not lib itself, which users of libsweat put in LD_LIBRARY_PATH.
PRIVATE = "lib/sweat"

# conda writes its environment's path into libraries. These files are to be the machine's own.
SYSTEM_PATHS = {
    b"/ssl/cacert.pem": b"/etc/pki/tls/certs/ca-bundle.crt",
    b"/share/terminfo": b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo",
    b"/var/run/munge/munge.socket.2": b"/var/run/munge/munge.socket.2",
}

# The rest are plug-ins and their settings. The machine's own are for other builds of the libraries.
NOWHERE = b"/nonexistent"

INDEX_HEAD = """\
sweat is under the licence in sweat/. The files below are other people's work, and each package's
licence is in the folder of its name. The libraries are conda-forge's builds unless marked, and
that build's recipe names the source. They were stripped, and their built-in paths were changed.
Any of them can be replaced with another build of the same name.

"""


class Package:
    """One that conda has installed, and still has unpacked in its cache."""

    def __init__(self, record: Path) -> None:
        self.facts = json.loads(record.read_text())
        self.name = self.facts["name"]
        self.unpacked = Path(self.facts["extracted_package_dir"])

    def read_for_any_machine(self, file: str) -> bytes:
        """From the package itself, where a long placeholder leaves room for any path."""
        data = (self.unpacked / file).read_bytes()
        entries = json.loads((self.unpacked / "info" / "paths.json").read_text())["paths"]
        prefix = next(entry for entry in entries if entry["_path"] == file).get(
            "prefix_placeholder", "").encode()

        def rewrite(match: re.Match[bytes]) -> bytes:
            text = SYSTEM_PATHS.get(match[1]) or match[0].replace(prefix, NOWHERE)
            assert len(text) <= len(match[0])
            return text.ljust(len(match[0]), b"\0")
        return re.sub(re.escape(prefix) + rb"([^\0]*)", rewrite, data) if prefix else data

    def licences(self) -> list[Path]:
        places = [self.unpacked / top / "licenses" for top in ("info", "share")]
        return [path for place in places for path in place.rglob("*") if path.is_file()]


def copy_libraries(tools: Path, folder: Path, packages: list[Package]) -> dict[str, list[str]]:
    """Returns the names of the libraries that came from each package."""
    owners = {file: package for package in packages for file in package.facts["files"]}
    waiting = list(filter(is_elf, folder.rglob("*")))
    taken: dict[str, list[str]] = {}
    (folder / PRIVATE).mkdir()
    while waiting:
        for name in read_elf(waiting.pop()).libraries:
            copy = folder / PRIVATE / name
            if name in GLIBC or copy.exists():
                continue
            file = str((tools / "lib" / name).resolve().relative_to(tools))
            if name.startswith("libinih."):
                shutil.copy(tools / file, copy)
            else:
                copy.write_bytes(owners[file].read_for_any_machine(file))
                taken.setdefault(owners[file].name, []).append(name)
            waiting.append(copy)
    return taken


def link_to_folder(tools: Path, folder: Path) -> None:
    """An RPATH wins over the libraries of a user's modules, and no child program inherits it."""
    for path in filter(is_elf, folder.rglob("*")):
        path.chmod(0o755)
        subprocess.run([tools / "bin" / "x86_64-conda-linux-gnu-strip", "--strip-unneeded", path],
                       check=True)
        # Removing it first blanks the old text, which would otherwise stay in the file.
        rpath = "$ORIGIN" if path.parent == folder / PRIVATE else f"$ORIGIN/../{PRIVATE}"
        flags = (["--force-rpath", "--set-rpath", rpath]
                 if set(read_elf(path).libraries) - GLIBC else ["--remove-rpath"])
        for step in (["--force-rpath", "--set-rpath", "x"], flags):
            subprocess.run([tools / "bin" / "patchelf", *step, path], check=True)


def copy_licences(place: Path, packages: dict[str, Package], taken: dict[str, list[str]]) -> None:
    # Each: a package, what it is, and its licence's files.
    rows = [("inih", "the build machine's own; BSD-3-Clause: libinih",
             [*Path("/usr/share/doc").glob("libinih[0-9]*/copyright"),
              *Path("/usr/share/licenses").glob("inih/*")])]
    for name in json.loads((ROOT / "web" / "package.json").read_text())["dependencies"]:
        if name == "esbuild":  # It only builds the others.
            continue
        module = ROOT / "web" / "node_modules" / name
        facts = json.loads((module / "package.json").read_text())
        rows.append((name, f"{facts['version']} from npm; {facts['license']}: in sweat-hub",
                     list(module.glob("LICENSE*"))))
    for name, libraries in taken.items():
        facts = packages[name].facts
        rows.append((name, f"{facts['version']} {facts['build']}; {facts['license']}: "
                     + " ".join(sorted(libraries)), packages[name].licences()))
    # GCC's runtime exception and the LGPL 3 are additions to the GPL 3, and come without its text.
    others = [("sweat", "", [ROOT / "LICENSE"]), ("GPL-3.0", "", packages["patchelf"].licences())]
    for name, what, files in rows + others:
        if not files and "; blessing:" not in what:  # SQLite is in the public domain.
            sys.exit(f"cannot find the licence of {name}")
        for file in files:
            (place / name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, place / name / file.name)
    (place / "README").write_text(
        INDEX_HEAD + "".join(f"{name} {what}\n" for name, what, _ in sorted(rows)))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    tools, folder = (Path(word).resolve() for word in sys.argv[1:])
    packages = list(map(Package, (tools / "conda-meta").glob("*.json")))
    taken = copy_libraries(tools, folder, packages)
    link_to_folder(tools, folder)
    copy_licences(folder / "share" / "licenses", {each.name: each for each in packages}, taken)


if __name__ == "__main__":
    main()
