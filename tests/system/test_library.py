"""libsweat as it is installed, and programs that are built against it through pkg-config."""
import json
import os
import re
import shutil

import pytest

from harness.agent import PROFILE, Driver
from harness.process import BUILD, ROOT, run

PRELUDE = """
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sweat.h>
#define BOARD SWEAT_DOMAIN_BOARD
#define GPU SWEAT_DOMAIN_GPU
"""


class Installed:
    def __init__(self, folder):
        # Meson writes a log as it installs, so it gets a build folder made of links.
        build = folder / "build"
        (build / "meson-logs").mkdir(parents=True)
        shutil.copytree(BUILD / "meson-private", build / "meson-private", copy_function=os.symlink)
        for entry in BUILD.iterdir():
            if not (build / entry.name).exists():
                (build / entry.name).symlink_to(entry)
        self.root = folder / "root"
        run([shutil.which("meson"), "install", "-C", build, "--no-rebuild"], DESTDIR=self.root)
        self.library = next(self.root.rglob("libsweat.so"))
        self.flags = run(["pkg-config", "--cflags", "--libs", "sweat"],
                         PKG_CONFIG_LIBDIR=next(self.root.rglob("sweat.pc")).parent,
                         PKG_CONFIG_SYSROOT_DIR=self.root).stdout.split()
        options = json.loads((BUILD / "meson-info" / "intro-buildoptions.json").read_text())
        sanitizers = next(item["value"] for item in options if item["name"] == "b_sanitize")
        sanitizers = sanitizers if isinstance(sanitizers, str) else ",".join(sanitizers)
        if sanitizers not in ("none", ""):
            self.flags.append(f"-fsanitize={sanitizers}")

    def run(self, source, driver, status=0):
        """source is a file, or the text of one."""
        folder = driver.folder.parent
        if isinstance(source, str):
            (folder / "program.c").write_text(PRELUDE + source)
            source = folder / "program.c"
        run(["cc", "-Wall", "-Wextra", "-Werror", source, "-o", folder / "program", *self.flags,
             "-ldl"])
        return run([folder / "program"], status, FAKE_NVML_DIR=driver.folder, HOME=folder,
                   LD_LIBRARY_PATH=f"{driver.folder}:{self.library.parent}")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("installed"))


@pytest.fixture
def driver(tmp_path):
    driver = Driver(tmp_path / "driver", "n1", (0, 1))
    driver.set(0, **PROFILE, power=600)
    driver.set(1, **{**PROFILE, "sm_active": 20})
    driver.start_engine()
    return driver


def test_the_example_builds_and_runs(installed, driver):
    result = installed.run(ROOT / "examples" / "sample.c", driver)
    assert re.fullmatch(r"(TIME=\S+ GPU_CORE_ACTIVITY=0.51 GPU_POWER=670\n){5}", result.stdout)
    assert result.stderr == "" and driver.calls.count("dcgmWatchFields 200000 1 100") == 2
    assert not (driver.folder.parent / ".local").exists()


def test_it_exports_its_header_and_needs_only_libc(installed):
    def symbols(which):
        lines = run(["nm", "-D", which, installed.library]).stdout.splitlines()
        return {line.split()[-1].split("@")[0] for line in lines}
    for path in (next(installed.root.rglob("sweat.h")), ROOT / "man" / "libsweat.3.scd"):
        assert symbols("--defined-only") == set(re.findall(r"\b(sweat_\w+)\(", path.read_text()))
    assert not symbols("--undefined-only") & {
        "fork", "system", "popen", "posix_spawn", "abort", "__assert_fail", "exit", "_exit",
        "stdout", "stderr", "printf", "puts", "perror", "signal", "sigaction", "pthread_create"}
    dynamic = run(["readelf", "-d", installed.library]).stdout
    assert "soname: [libsweat.so.1]" in dynamic
    # libdl is a part of glibc, and a file of its own only before 2.34.
    needed = set(re.findall(r"NEEDED.*\[(\w+)", dynamic))
    assert needed - {"libdl", "libasan", "libubsan"} == {"libc"}


def test_a_batch_keeps_its_values_and_its_failures(installed, driver):
    assert installed.run("""
int main(void)
{
    struct sweat *sweat = sweat_open();
    double value = 0;

    assert(sweat_push_signal(sweat, "GPU_POWER", GPU, 0) == 0);
    assert(sweat_push_signal(sweat, "GPU_ENERGY", BOARD, 0) == 1);
    assert(sweat_push_signal(sweat, "TIME", BOARD, 0) == 2);
    assert(sweat_push_signal(sweat, "NVML::GPU_POWER", GPU, 0) == 0);
    assert(sweat_push_signal(sweat, NULL, GPU, 0) == SWEAT_ERROR_INVALID);
    assert(sweat_push_signal(sweat, "GPU_POWER", 3, 0) == SWEAT_ERROR_INVALID);
    assert(sweat_push_signal(sweat, "GPU_POWER", GPU, -1) == SWEAT_ERROR_INVALID);
    assert(sweat_push_signal(sweat, "GPU_POWER", GPU, 2) == SWEAT_ERROR_UNAVAILABLE);
    assert(sweat_sample(sweat, 0, &value) == SWEAT_ERROR_INVALID && isnan(value));

    assert(sweat_read_batch(sweat) == 0);
    assert(sweat_sample(sweat, 1, &value) == SWEAT_ERROR_UNAVAILABLE && isnan(value));
    assert(strstr(sweat_error_message(sweat), "does not support"));
    assert(sweat_sample(sweat, 0, &value) == 0 && value == 600);
    assert(!*sweat_error_message(sweat));
    assert(sweat_sample(sweat, 3, &value) == SWEAT_ERROR_INVALID && isnan(value));

    double then, now;
    assert(sweat_sample(sweat, 2, &then) == 0);
    assert(sweat_read_signal(sweat, "TIME", BOARD, 0, &now) == 0 && now > then);
    assert(sweat_sample(sweat, 2, &value) == 0 && value == then);

    assert(sweat_push_signal(sweat, "GPU_POWER", BOARD, 0) == 3 && sweat_read_batch(sweat) == 0);
    assert(sweat_sample(sweat, 3, &value) == 0 && value == 670);
    sweat_close(sweat);
}""", driver).stderr == ""
    assert driver.calls == []


def test_a_control_renews_the_watch_and_is_kept_only_on_request(installed, driver):
    driver.start_engine(slow_start=1)
    installed.run("""
int main(void)
{
    struct sweat *sweat = sweat_open();
    double value;

    assert(sweat_push_signal(sweat, "DCGM::SM_ACTIVE", GPU, 1) == 0);
    assert(sweat_read_batch(sweat) == 0 && sweat_sample(sweat, 0, &value) == 0 && value == 0.2);
    assert(sweat_write_control(sweat, "DCGM::MAX_SAMPLES", BOARD, 0, NAN) == SWEAT_ERROR_INVALID);
    assert(sweat_write_control(sweat, "DCGM::MAX_SAMPLES", BOARD, 0, 0) == 0);
    assert(sweat_write_control(sweat, "DCGM::MAX_STORAGE_TIME", BOARD, 0, 2.5) == 0);
    assert(sweat_keep_control(sweat, "DCGM::MAX_STORAGE_TIME") == 0);
    assert(sweat_read_batch(sweat) == 0 && sweat_sample(sweat, 0, &value) == 0 && value == 0.2);
    sweat_close(sweat);

    sweat = sweat_open();
    assert(sweat_read_signal(sweat, "DCGM::SM_ACTIVE", GPU, 0, &value) == 0 && value == 0.82);
    sweat_close(sweat);
}""", driver)
    assert [call.split(maxsplit=1)[-1] for call in driver.calls if "Fields" in call] == [
        "100000 1 100", "dcgmUnwatchFields", "100000 2.5 0", "dcgmUnwatchFields",
        "100000 2.5 100", "dcgmUnwatchFields"]


def test_each_allocation_may_fail(installed, driver):
    # The program's calloc and reallocarray take the place of libc's, and fail the library's Nth.
    assert installed.run("""
static int countdown;

static int fails(void *caller)
{
    Dl_info info;

    return countdown && dladdr(caller, &info) && strstr(info.dli_fname, "libsweat") && !--countdown;
}

void *calloc(size_t count, size_t size)
{
    void *block = fails(__builtin_return_address(0)) ? NULL : malloc(count * size);

    return block ? memset(block, 0, count * size) : NULL;
}

void *reallocarray(void *old, size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : realloc(old, count * size);
}

int main(void)
{
    int failures = 0;

    for (int result = -1; result < 0; failures += result < 0) {
        double value;

        countdown = failures + 1;
        struct sweat *sweat = sweat_open();
        result = sweat ? sweat_push_signal(sweat, "DCGM::SM_ACTIVE", GPU, 0) : SWEAT_ERROR_MEMORY;
        if (result == 0 && sweat_read_batch(sweat) == 0)
            result = sweat_sample(sweat, 0, &value);
        assert(result == (countdown ? 0 : SWEAT_ERROR_MEMORY));
        assert(!result || strcmp(sweat_error_message(sweat), "out of memory") == 0);
        sweat_close(sweat);
    }
    assert(failures >= 4);
}""", driver).stderr == ""
