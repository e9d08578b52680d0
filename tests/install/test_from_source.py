"""Installing from git, from the tarball and from the RPM spec."""
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

from harness.process import BUILD, ROOT, run


def tarball():
    return max((BUILD / "dist").glob("sweat-*.tar.gz"), key=os.path.getmtime)


def test_what_is_installed_from_a_git_url_needs_no_checkout(home, main_job):
    subprocess.run(["git", "clone", "-q", f"file://{ROOT}", home / "checkout"], check=True)
    subprocess.run(["make", "-C", home / "checkout", "install", f"PREFIX={home}/prefix"],
                   check=True)
    shutil.rmtree(home / "checkout")
    assert f"ExecStart={home}/prefix/bin/sweat-hub\n" in (
        home / "prefix/lib/systemd/system/sweat-hub.service").read_text()
    assert (home / "prefix/share/man/man5/sweat.conf.5").exists()
    main_job(home / "prefix" / "bin")


def test_the_tarball_builds_with_its_dashboard_and_without_node(home):
    tools = home / "bin"
    tools.mkdir()
    for path in Path("/usr/bin").iterdir():
        if not path.name.startswith(("node", "npm", "npx", "apt", "git")):
            (tools / path.name).symlink_to(path)
    with tarfile.open(tarball()) as archive:
        archive.extractall(home)
    source, = home.glob("sweat-*")
    subprocess.run(["make", "-C", source], env={"PATH": str(tools)}, check=True)
    assert b"With Preact" in (source / "build" / "sweat-hub").read_bytes()


def test_the_rpm_spec_builds_and_lists_every_file(home):
    """Debian's rpm knows nothing of what is installed, and has no macros for systemd."""
    subprocess.run(["rpmbuild", "-tb", "--nodeps", "--define", f"_topdir {home}", tarball()],
                   check=True)
    for name, file in (("client", "/etc/sweat/sweat.conf"), ("agent", "/usr/bin/sweat-agent"),
                       ("hub", "/usr/lib/systemd/system/sweat-hub.service")):
        package, = home.glob(f"RPMS/*/sweat-{name}-[0-9]*.rpm")
        assert file in run(["rpm", "-qlp", package]).stdout.split()
