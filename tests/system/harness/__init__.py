"""What the system tests share."""

import pytest

pytest.register_assert_rewrite("harness.outputs", "harness.program")

from .jobs import argon  # noqa: E402
from .lammps import POTENTIALS, Lammps, relative_rms  # noqa: E402
from .outputs import Folder, assert_same_results, read_csv, read_xyz  # noqa: E402
from .program import SOURCE, Steadmd, wait_until  # noqa: E402

__all__ = [
    "POTENTIALS", "SOURCE", "Folder", "Lammps", "Steadmd", "argon", "assert_same_results", "read_csv", "read_xyz",
    "relative_rms", "wait_until",
]
