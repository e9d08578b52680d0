"""The Debian packages in a clean root from debootstrap, which then boots in QEMU with systemd,
Slurm and no network card. in_guest.py runs there. DEBIAN_MIRROR names a mirror."""
import os
import shutil
import subprocess

from harness.process import BUILD, ROOT, environment, run

GUEST_PACKAGES = ("linux-image-cloud-amd64 systemd-sysv udev dbus munge slurmctld slurmd "
                  "slurm-client iproute2 python3-pytest").split()
GUEST_UNIT = """[Unit]
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Type=oneshot
Environment=SWEAT_BUILD=/checks PYTHONPATH=/checks/tests
WorkingDirectory=/checks/tests
ExecStart=/bin/sh -c 'python3 -m pytest -v -rP --tb=short --color=no in_guest.py >/dev/ttyS1'
[Install]
WantedBy=graphical.target
"""


def inside(root, *argv):
    subprocess.run(["unshare", "--mount", "sh", "-ec",
                    'mount -t proc proc "$0/proc"; exec chroot "$0" "$@"', root, *argv],
                   env=environment(DEBIAN_FRONTEND="noninteractive"), check=True)


def install(root, *packages):
    inside(root, "apt-get", "install", "-qq", "--no-install-recommends", *packages)


def boot(home, root):
    """Returns what pytest printed in it."""
    subprocess.run(["mkfs.ext4", "-q", "-d", root, home / "disk", "3G"], env=environment(),
                   check=True)
    kernel, = root.glob("boot/vmlinuz-*")
    initrd, = root.glob("boot/initrd.img-*")
    subprocess.run(
        ["qemu-system-x86_64", "-accel", "tcg", "-smp", "2", "-m", "2G", "-nodefaults",
         "-no-user-config", "-display", "none", "-nic", "none", "-no-reboot", "-kernel", kernel,
         "-initrd", initrd, "-append", "root=/dev/vda rw console=ttyS0 panic=-1 mitigations=off",
         "-drive", "file=disk,format=raw,if=virtio,cache=unsafe", "-serial",
         f"file:{BUILD}/install-console.log", "-serial", "file:output"],
        cwd=home, timeout=1500, check=True)
    return (home / "output").read_text(errors="replace")


def test_the_packages_install_and_do_the_main_job_under_systemd(home):
    root = home / "root"
    codename = run(["sh", "-c", ". /etc/os-release; echo $VERSION_CODENAME"]).stdout.strip()
    subprocess.run(["debootstrap", "--variant=minbase", codename, root,
                    *os.environ.get("DEBIAN_MIRROR", "").split()], check=True)
    policy = root / "usr/sbin/policy-rc.d"
    policy.write_text("#!/bin/sh\nexit 101\n")
    policy.chmod(0o755)
    packages = [shutil.copy(max((BUILD / "dist").glob(f"sweat-{name}_*.deb"),
                                key=os.path.getmtime), root / f"{name}.deb")
                for name in ("client", "agent", "hub")]
    install(root, *(f"/{path.name}" for path in packages))
    # Before anything else is there to supply a library.
    for program in ("sweat", "sweat-agent", "sweat-hub", "sweat-sim"):
        inside(root, program, "--version")

    install(root, *GUEST_PACKAGES)
    policy.unlink()
    shutil.copytree(ROOT / "tests" / "harness", root / "checks/tests/harness")
    subprocess.run(["make", "-C", ROOT, "install", f"DESTDIR={root}/checks/staged"], check=True)
    for file in (ROOT / "tests/install/in_guest.py", BUILD / "tests/nvml.so",
                 ROOT / "docs/install.md"):
        shutil.copy(file, root / "checks/tests")
    (root / "etc/hostname").write_text("gpu01\n")
    (root / "etc/hosts").write_text("127.0.0.1 localhost gpu01\n")
    (root / "etc/systemd/system/checks.service").write_text(GUEST_UNIT)
    inside(root, "systemctl", "enable", "checks")
    output = boot(home, root)
    print(output)
    assert " passed in " in output and " failed" not in output.splitlines()[-1]
