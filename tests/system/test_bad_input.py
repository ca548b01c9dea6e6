"""Bad input to the real command: exit 2 with file, line and cause, and nothing started or changed.

The unit tests hold every refusal. Here is one of each kind, as a user meets it.
"""

import gzip
import re
from dataclasses import dataclass, field

import pytest

from harness import POTENTIALS, argon

RUN = """\
units: metal
atoms: {file: start.data, species: [Si, C]}
potential: {type: tersoff, file: model}
temperature: 300
stages:
  - {type: nve, steps: 2}
"""
DATA = """\
two atoms, units = metal

2 atoms
2 atom types
0 5 xlo xhi
0 5 ylo yhi
0 5 zlo zhi

Masses

1 28.0855
2 12.011

Atoms # atomic

1 1 0 1 1
2 2 2 1 1
"""
XYZ = """\
2
Lattice="5 0 0 0 5 0 0 0 5" Properties=species:S:1:pos:R:3 units=metal
Si 0 1 1
C 2 1 1
"""
TRIPLETS = [f"{i} {j} {k}" for i in ("Si", "C") for j in ("Si", "C") for k in ("Si", "C")]
TERSOFF = "".join(f"{names} 3 1 0 1e5 16 -0.6 0.8 1e-6 1.7 470 2.85 0.15 2.5 1830\n" for names in TRIPLETS)
TABLE = "# UNITS: metal\n\nPAIR\nN 6\n\n" + "".join(f"{i} {i / 2} {3 - i / 2} 1\n" for i in range(1, 7))
GOOD = {"run.yaml": RUN, "start.data": DATA, "start.xyz": XYZ, "model": TERSOFF, "pairs.table": TABLE}

FROM_XYZ = ("run.yaml", "start.data", "start.xyz")
WITH_TABLE = ("run.yaml", "tersoff, file: model",
              "table, file: pairs.table, pairs: {Si-Si: PAIR, Si-C: PAIR, C-C: PAIR}")
LATTICE = "lattice: diamond, constant: 5.4, species: Si, cells: "
FILE = "file: start.data, species: [Si, C]"


@dataclass
class Case:
    """Each edit is a file, a text in it, and what replaces that."""

    place: str
    cause: str
    edits: list = field(default_factory=list)


CASES = {
    "unknown key": Case("run.yaml:4", "`temprature`.*`temperature`", [("run.yaml", "temperature", "temprature")]),
    "repeated key": Case("run.yaml:5", "`units`.*line 1", [("run.yaml", "stages:", "units: real\nstages:")]),
    "missing key": Case("run.yaml:6", "`steps`", [("run.yaml", ", steps: 2", "")]),
    "wrong type": Case("run.yaml:4", "`temperature`.*hot", [("run.yaml", "300", "hot")]),
    "wrong range": Case("run.yaml:6", "`steps`.*-2", [("run.yaml", "steps: 2", "steps: -2")]),
    "NaN in the run file": Case("run.yaml:4", "`temperature`.*nan", [("run.yaml", "300", ".nan")]),
    "cut-off run file": Case("run.yaml:6", "cut off", [("run.yaml", "2}\n", "")]),
    "past the limit": Case("run.yaml:2", "the limit is 1000000000", [("run.yaml", FILE, LATTICE + "600")]),
    "past the memory": Case("run.yaml:2", "GB of memory", [("run.yaml", FILE, LATTICE + "499")]),
    "missing structure": Case("run.yaml:2", "absent.data.*No such file", [("run.yaml", "start.data", "absent.data")]),
    "missing potential": Case("run.yaml:3", "absent", [("run.yaml", "model", "absent")]),
    "cut-off line": Case("start.data:17", "4 columns", [("start.data", "2 1 1\n", "2 1")]),
    "cut-off XYZ": Case("start.xyz:3", "1 of.* 2 atoms", [FROM_XYZ, ("start.xyz", "C 2 1 1\n", "")]),
    "too few atoms": Case("start.data:17", "2 of the 3", [("start.data", "2 atoms", "3 atoms")]),
    "too many atoms": Case("start.data:17", "more rows", [("start.data", "2 atoms", "1 atoms")]),
    "too many in XYZ": Case("start.xyz:4", "line 1", [FROM_XYZ, ("start.xyz", "2\n", "1\n")]),
    "repeated id": Case("start.data:17", "id 1 .*line 16", [("start.data", "2 2 2", "1 2 2")]),
    "NaN in a structure": Case("start.data:17", "x is 'nan'", [("start.data", "2 2 2", "2 2 nan")]),
    "atoms coincide": Case("start.data:17", "coincide", [("start.data", "2 2 2", "2 2 0")]),
    "through a boundary": Case("start.xyz:4", "coincide", [FROM_XYZ, ("start.xyz", "C 2 1 1", "C 5 -4 11")]),
    "bonds": Case("start.data:4", "1 bonds", [("start.data", "2 atom types", "1 bonds\n2 atom types")]),
    "charges": Case("start.data:16", "charge of 0.5",
                    [("start.data", "atomic\n\n1 1 0 1 1\n2 2", "charge\n\n1 1 0.5 0 1 1\n2 2 -0.5")]),
    "units of a data file": Case("start.data:1", "real.*metal", [("start.data", "metal", "real")]),
    "units of an XYZ file": Case("start.xyz:2", "lj.*metal", [FROM_XYZ, ("start.xyz", "metal", "lj")]),
    "units of a potential": Case("model:1", "real.*metal", [("model", "Si Si Si", "# UNITS: real\nSi Si Si")]),
    "species in the wrong order": Case("run.yaml:2", "mass of 28.0855.*order", [("run.yaml", "Si, C", "C, Si")]),
    "species not in the potential": Case(r"model:\d+", "no element 'Ge'", [
        ("run.yaml", "Si, C", "Si, Ge"), ("start.data", "12.011", "72.63")]),
    "missing triplet": Case("model:8", "`C Si C`", [("model", "C Si C", "#")]),
    "cut-off table": Case("pairs.table:10", "5 of the table's 6 rows",
                          [WITH_TABLE, ("pairs.table", "6 3.0 0.0 1\n", "")]),
}


def write(steadmd, edits):
    files = dict(GOOD)
    for name, old, new in edits:
        assert files[name].count(old) == 1, f"{old!r} is not once in {name}"
        files[name] = files[name].replace(old, new)
    for name, text in files.items():
        steadmd.write(text, name)


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def assert_refused(steadmd, place, cause, *options):
    """`check` and `run` say the same. A daemon would leave its mark in the temporary folder."""
    temporary = steadmd.folder / "tmp"
    temporary.mkdir(exist_ok=True)
    before = contents(steadmd.folder)
    said = steadmd("run", "run.yaml", *options, expect=2, env={"TMPDIR": str(temporary)})
    assert re.match(f"{place}: .*{cause}", said.stderr), said.stderr
    assert (said.stdout, said.stderr.count("\n")) == ("", 1)
    assert steadmd("check", "run.yaml", expect=2).stderr == said.stderr
    assert contents(steadmd.folder) == before and not steadmd.processes()


@pytest.mark.parametrize("edits", [[], [FROM_XYZ], [WITH_TABLE]])
def test_the_files_are_good_before_they_are_spoiled(steadmd, edits):
    write(steadmd, edits)
    assert list(steadmd.run(steadmd.folder / "run.yaml").thermo["step"]) == [0, 2]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_bad_input_is_refused_before_anything_starts(steadmd, case):
    write(steadmd, case.edits)
    assert_refused(steadmd, case.place, case.cause)


def test_bad_input_leaves_an_earlier_run_as_it_is(steadmd):
    write(steadmd, [])
    earlier = steadmd.run(steadmd.folder / "run.yaml")
    for case in CASES.values():
        write(steadmd, case.edits)
        assert_refused(steadmd, case.place, case.cause, "--out", earlier)


def test_a_note_passes_no_control_character_to_the_terminal(steadmd):
    (steadmd.folder / "\x1b[2J").mkdir()
    (steadmd.folder / "\x1b[2J" / "ar.table").write_text("AR\nN 3\n\n1 0.5 2 2\n2 1.5 0.5 1\n3 2.5 0 0\n4 3.5 0 0\n")
    job = argon(potential={"type": "table", "file": "ar.table", "pairs": {"Ar-Ar": "AR"}})
    printed = steadmd("check", steadmd.write(job, "\x1b[2J/job.yaml")).stdout
    assert "?[2J/ar.table:7: the table has more rows" in printed and "\x1b" not in printed


def test_a_missing_run_file_is_named(steadmd):
    assert_refused(steadmd, "steadmd: run.yaml", "No such file")


def test_a_cut_off_gzip_stream_is_named(steadmd):
    write(steadmd, [])
    (steadmd.folder / "start.data").write_bytes(gzip.compress(DATA.encode())[:-12])
    assert_refused(steadmd, "steadmd: start.data", "gzip data is cut off")


@pytest.mark.skipif(not POTENTIALS.is_dir(), reason="needs LAMMPS's potential files (Debian: lammps-data)")
@pytest.mark.parametrize("name", ["Cu_u3.eam", "Cu_mishin1.eam.alloy", "CuZr_mm.eam.fs"])
def test_a_cut_off_eam_file_is_refused(steadmd, name):
    lines = (POTENTIALS / name).read_text().splitlines(keepends=True)[:-20]
    steadmd.write("".join(lines), "model")
    steadmd.write(argon(units="metal", species=None, potential={"type": "eam", "file": "model"},
                        atoms={"lattice": "fcc", "cells": 2, "constant": 3.6, "species": "Cu"}), "run.yaml")
    assert_refused(steadmd, f"model:{len(lines)}", "cut off")
