"""The portable folder, moved elsewhere."""
import json
import shutil

from harness.agent import Driver
from harness.process import BUILD, ROOT, Daemon, free_port, run, wait_for

PORTABLE = BUILD / "portable"
NOBODY = 65534


def test_it_does_the_main_job(home, main_job):
    shutil.copytree(PORTABLE / "sweat", home / "moved", symlinks=True)
    main_job(home / "moved" / "bin")


def test_a_user_runs_it_with_nothing_but_glibc_2_28(home):
    """The root has the glibc of the compiler's sysroot, and no other library. The GPU is a
    stand-in, built against that glibc."""
    target = PORTABLE / "tools" / "x86_64-conda-linux-gnu"
    root = home / "root"
    for folder in ("lib64", "proc", "sys", "dev"):
        (root / folder).mkdir(parents=True)
    for name in ("ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libm.so.6", "librt.so.1",
                 "libpthread.so.0", "libresolv.so.2", "libutil.so.1"):
        shutil.copy(target / "sysroot" / "lib64" / name, root / "lib64")
    assert "release version 2.28" in run(["chroot", root, "/lib64/libc.so.6"]).stdout
    shutil.copytree(PORTABLE / "sweat", root / "home" / "sweat", symlinks=True)
    shutil.chown(root / "home", NOBODY)
    driver = Driver(root / "driver", "n1", [0])
    driver.set(0, util=73)
    driver.install(None)
    run([target.parent / "bin" / f"{target.name}-gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o",
         driver.folder / "libnvidia-ml.so.1",
         *(ROOT / "tests" / "fakes" / name for name in ("keys.c", "nvml.c", "replay.c"))])

    def inside(program, *words):
        return ["unshare", "--mount", "sh", "-ec",
                'for each in proc sys dev; do mount --rbind /$each "$0/$each"; done; '
                f'exec chroot --userspec={NOBODY}:{NOBODY} "$0" "$@"',
                root, f"/home/sweat/bin/{program}", *words]
    address = f"127.0.0.1:{free_port()}"
    hub, agent = Daemon(home / "hub.log"), Daemon(home / "agent.log")
    try:
        hub.launch(inside("sweat-hub", "--data", "/home/data", "--listen", address, "--tls", "on"))
        hub.wait_for_log("listening on")
        flags = "--hub", f"https://{address}", "--fingerprint", hub.wait_for_log(r"sha256//\S+")[0]
        agent.launch(inside("sweat-agent", *flags, "--token-file", "/home/data/agent.token",
                            "--spool", "/home/spool", "--interval", "1s"),
                     LD_LIBRARY_PATH="/driver", FAKE_NVML_DIR="/driver")
        query = inside("sweat", "query", "gpu.util", "--by", "cluster", *flags, "--token-file",
                       "/home/data/admin.token", "--json")
        series, = wait_for(lambda: json.loads(run(query).stdout))
        assert set(series["values"]) - {None} == {73}
    finally:
        agent.stop()
        hub.stop()
