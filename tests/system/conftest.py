"""Fixtures for the tests that drive the real program. docs/testing.md shows how to use them."""

import os
import shutil
from pathlib import Path

import pytest

from harness import SOURCE, Lammps, Steadmd


@pytest.fixture
def steadmd(tmp_path):
    """The program, working in the test's own folder. A process that outlives its run fails the test."""
    with Steadmd(tmp_path) as program:
        yield program


@pytest.fixture(scope="module")
def module_steadmd(tmp_path_factory):
    """The same, for a run that several tests of one file share."""
    with Steadmd(tmp_path_factory.mktemp("module")) as program:
        yield program


@pytest.fixture
def lammps(tmp_path):
    """LAMMPS, working in the test's own folder."""
    if shutil.which("lmp") is None:
        pytest.skip("LAMMPS is not installed (Debian: lammps and lammps-data)")
    return Lammps(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The folder whose reference/ holds outside files with known answers. They are not ours to distribute."""
    folder = Path(os.environ.get("STEADMD_SHARED", SOURCE.parent / "shared"))
    if not (folder / "reference").is_dir():
        pytest.skip(f"the outside reference files are not in {folder}; STEADMD_SHARED names another folder")
    return folder
