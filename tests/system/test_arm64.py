"""An arm64 build, cross-compiled and run under qemu-user, beside this one. docs/numerics.md says what it needs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import POTENTIALS, SOURCE, argon, assert_same_results
from harness.program import find_program
from test_builds import JOBS

TRIPLET = "aarch64-linux-gnu"
ROOT = Path(os.environ.get("STEADMD_ARM64_ROOT", "/"))
LIBRARIES = ROOT / "usr/lib" / TRIPLET
COMPILER = ["clang-22", f"--target={TRIPLET}", f"--sysroot={ROOT}"]
pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not (shutil.which(COMPILER[0]) and shutil.which("ld.lld-22") and shutil.which("qemu-aarch64")
                            and (LIBRARIES / "libpvm3.so").exists()),
                       reason="needs clang-22, lld-22, qemu-user, and arm64 libraries in STEADMD_ARM64_ROOT"),
]

# The programs start copies of themselves. Each is told that it is its launcher, so that the kernel need not
# know arm64 executables.
AS_LAUNCHER = """
#include <stdlib.h>
#include <string.h>
char *__wrap_own_program(void) { return strdup(getenv("LAUNCHER")); }
"""


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    """The path of a steadmd that runs emulated, as do its workers. The daemons stay native."""
    launchers = tmp_path_factory.mktemp("arm64")
    build = find_program().parent / f"arm64{os.environ.get('PYTEST_XDIST_WORKER', '')}"
    build.mkdir(exist_ok=True)

    def call(*command, **how):
        subprocess.run(command, cwd=build, check=True, text=True, **how)

    call(*COMPILER, "-xc", "-c", "-o", "as_launcher.o", "-", input=AS_LAUNCHER)
    call(SOURCE / "configure", "--quiet", f"--host={TRIPLET}", "--enable-werror", "CFLAGS=-O2",
         f"CC={' '.join(COMPILER)}", "CPPFLAGS=-idirafter /usr/include", f"LIBS={build}/as_launcher.o",
         "LDFLAGS=-fuse-ld=lld -Wl,--wrap=own_program", f"PKG_CONFIG_LIBDIR={LIBRARIES}/pkgconfig",
         env=os.environ | {"PKG_CONFIG_SYSROOT_DIR": str(ROOT)})
    call("make", "--silent")
    for name in ("steadmd", "steadmd-worker"):
        (launchers / name).write_text(
            f'#!/bin/sh\nexec qemu-aarch64 -L "{ROOT}" -E "LAUNCHER={launchers / name}" "{build / name}" "$@"\n')
        (launchers / name).chmod(0o755)
    return launchers / "steadmd"


MIXTURE = {"atoms": {"lattice": "fcc", "cells": 4, "density": 0.9, "species": {"A": 0.7, "B": 0.3}}, "species": None}
MORE_JOBS = {
    "hot-walled-mixture": argon(**MIXTURE, boundary="wall", temperature=50, timestep=0.001, potential={
        "type": "lj", "cutoff": 2.5,
        "pairs": {"A-A": {"epsilon": 1, "sigma": 1}, "B-B": {"epsilon": 0.5, "sigma": 0.88}}}),
    "morse": argon(4, potential={"type": "morse", "cutoff": 2.5, "pairs": {"Ar-Ar": {"d0": 1, "alpha": 5, "r0": 1.1}}}),
}


@pytest.mark.parametrize("name", JOBS | MORE_JOBS)
def test_arm64_gives_the_same_bytes(steadmd, arm64, name):
    job = (JOBS | MORE_JOBS)[name]
    if "file" in job["potential"] and not POTENTIALS.is_dir():
        pytest.skip("the potential files are not installed (Debian: lammps-data)")
    assert_same_results(steadmd.run(job), steadmd.run(job, "--tasks", 2, program=arm64))


def test_each_resumes_a_checkpoint_of_the_other(steadmd, arm64):
    def job(steps):
        return argon(stages=[{"type": "npt", "steps": steps, "temperature": 1, "pressure": 2}],
                     output={"thermo": {"every": 10}, "trajectory": {"every": 20}})

    steadmd.run(job(55), out="relay")
    steadmd.run(job(110), "--tasks", 2, out="relay", program=arm64)
    relay = steadmd.run(job(150), out="relay")
    assert [event["step"] for event in relay.events("resumed")] == [55, 110]
    assert_same_results(steadmd.run(job(150)), relay)
