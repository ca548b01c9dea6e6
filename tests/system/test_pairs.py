"""Lennard-Jones, Morse and tables through `steadmd run`: against NIST and LAMMPS, and against themselves."""

import re
from dataclasses import dataclass, field

import numpy as np
import pytest

from harness import argon, assert_same_results, read_csv, relative_rms

MIXTURE = {
    "A-A": {"epsilon": 1.0, "sigma": 1.0},
    "A-B": {"epsilon": 1.5, "sigma": 0.8, "cutoff": 2.0},
    "B-B": {"epsilon": 0.5, "sigma": 0.88, "cutoff": 2.2},
}
LAMMPS_MIXTURE = """
    pair_style lj/cut 2.5
    pair_coeff 1 1 1.0 1.0
    pair_coeff 1 2 1.5 0.8 2.0
    pair_coeff 2 2 0.5 0.88 2.2
    pair_modify shift yes"""
TENSOR = ("pxx", "pyy", "pzz", "pxy", "pxz", "pyz")


def mixture(cells=(6, 6, 6), steps=200, atoms=None, **changes):
    """Hot enough for many atoms to cross cuts and faces."""
    return argon(steps=steps, **{
        "atoms": {"lattice": "fcc", "cells": cells, "density": 0.9, "species": {"A": 0.7, "B": 0.3}} | (atoms or {}),
        "species": {"A": {"mass": 1.0}, "B": {"mass": 0.6}},
        "potential": {"type": "lj", "cutoff": 2.5, "shift": True, "pairs": MIXTURE},
        "temperature": 5, "timestep": 0.004,
        "output": {"thermo": {"every": 10}, "trajectory": {"every": 100, "include": ["forces", "unwrapped"]}},
    } | changes)


@dataclass
class Shape:
    job: dict
    lammps: dict = field(default_factory=dict)


TILTED_CELL = """2
Lattice="1.3 0 0 0.5 1.3 0 -0.4 0.6 1.3" Properties=species:S:1:pos:R:3
A 0 0 0
B 0.7 0.95 0.65
"""
SHAPES = {
    "periodic": Shape(mixture()),
    "tilted": Shape(mixture() | {"atoms": {"file": "tilted.xyz", "replicate": [7, 7, 7]}}),
    "flat": Shape(mixture((24, 14), atoms={"lattice": "hex"}, dimensions=2), {"dimension": 2}),
    "walled": Shape(mixture(boundary=["wall", "periodic", "wall"]), {"boundary": "f p f"}),
    "open": Shape(mixture(boundary="open", temperature=3), {"boundary": "f f f"}),
    "sub-cutoff": Shape(mixture((1, 1, 3))),
    "200-sigma": Shape(mixture((3, 2, 122), atoms={"vacuum": {"x": 200}}, temperature=3)),
}


@pytest.fixture
def shape(request, steadmd):
    steadmd.write(TILTED_CELL, "tilted.xyz")
    return SHAPES[request.param]


def assert_matches_lammps(run, lammps, potential, energy=1e-5, force=2e-5, **box):
    wanted = lammps.evaluate(run / "final.data", potential, **box)
    thermo = run.thermo
    assert thermo["potential_energy"][-1] == pytest.approx(wanted.energy, rel=energy)
    assert thermo["kinetic_energy"][-1] == pytest.approx(wanted.kinetic_energy, rel=1e-10)
    assert relative_rms(run.final["forces"], wanted.forces) < force
    # final.data's box grows along an open axis, to hold the atoms.
    if "open" not in run.run_file.read_text():
        assert relative_rms([thermo[name][-1] for name in TENSOR], wanted.pressure_tensor) < force


@pytest.mark.parametrize("row", range(10))
def test_nist_configurations(steadmd, shared, row):
    folder = shared / "reference" / "nist-lj"
    wanted = {name: column[row] for name, column in read_csv(folder / "expected.csv").items()}
    potential = argon()["potential"] | {"cutoff": wanted["cutoff"], "shift": False}
    job = argon(steps=0, atoms={"file": folder / wanted["file"]}, temperature=None, potential=potential)
    thermo = steadmd.run(job, "--tasks", 1 + row % 3).thermo
    assert thermo["potential_energy"][0] == pytest.approx(wanted["energy"], rel=1e-5)
    assert 3 * thermo["pressure"][0] * thermo["volume"][0] == pytest.approx(wanted["virial"], rel=1e-5)


@pytest.mark.parametrize("shape", SHAPES, indirect=True)
def test_a_hot_mixture_matches_lammps(steadmd, lammps, shape):
    assert_matches_lammps(steadmd.run(shape.job, "--tasks", 3), lammps, LAMMPS_MIXTURE, **shape.lammps)


@pytest.mark.parametrize("shape", [
    pytest.param(name, marks=[] if name in ("periodic", "tilted", "sub-cutoff") else pytest.mark.long)
    for name in SHAPES], indirect=True)
def test_every_layout_and_simd_level_gives_the_same_bytes(steadmd, shape):
    alone = steadmd.run(shape.job, "--tasks", 1)
    levels = ["scalar", "avx2", "avx512"]
    narrower = levels[:levels.index(alone.summary["simd"])]
    ways = [("--tasks", 2), ("--tasks", 5), ("--tasks", 13), ("--local-hosts", 3, "--tasks", 3),
            *(("--simd", level, "--tasks", 1) for level in narrower)]
    assert_same_results(alone, *(steadmd.run(shape.job, *way) for way in ways))


def test_a_trajectory_follows_that_of_lammps(steadmd, lammps):
    start = steadmd.run(mixture(steps=0, precision="double"))
    wanted = lammps.thermo(f"""
        read_data {start / "final.data"}
        {LAMMPS_MIXTURE}
        neigh_modify every 1 delay 0
        timestep 0.004
        fix move all nve
        thermo 10
        thermo_style custom pe ke press
        thermo_modify norm no format float %.17g
        run 100""")
    thermo = steadmd.run(mixture(steps=100, precision="double")).thermo
    for ours, theirs in (("potential_energy", "PotEng"), ("kinetic_energy", "KinEng"), ("pressure", "Press")):
        assert thermo[ours] == pytest.approx(wanted[theirs], rel=1e-8)


def test_the_tail_correction_matches_lammps(steadmd, lammps):
    job = mixture(potential={"type": "lj", "cutoff": 2.5, "tail": True, "pairs": MIXTURE})
    assert_matches_lammps(steadmd.run(job), lammps, LAMMPS_MIXTURE.replace("shift yes", "tail yes"))


@pytest.mark.parametrize("units, timestep, epsilon", [("metal", 0.005, 0.0103), ("real", 5, 0.238)])
def test_argon_in_physical_units_matches_lammps(steadmd, lammps, units, timestep, epsilon):
    potential = {"type": "lj", "cutoff": 8.5, "pairs": {"Ar-Ar": {"epsilon": epsilon, "sigma": 3.405}}}
    atoms = {"lattice": "fcc", "cells": 5, "constant": 5.7, "species": "Ar"}
    job = argon(units=units, atoms=atoms, species=None, potential=potential, temperature=200, timestep=timestep)
    assert_matches_lammps(steadmd.run(job), lammps, f"pair_style lj/cut 8.5\npair_coeff 1 1 {epsilon} 3.405",
                          units=units)


def test_double_precision_matches_lammps_to_ten_digits(steadmd, lammps):
    run = steadmd.run(mixture(precision="double"), "--tasks", 2)
    assert_matches_lammps(run, lammps, LAMMPS_MIXTURE, energy=1e-10, force=1e-10)


@pytest.mark.parametrize("precision, tolerance", [("mixed", 1e-5), ("double", 1e-10)])
def test_morse_matches_lammps(steadmd, lammps, precision, tolerance):
    pairs = {"A-A": (1.0, 5.5, 1.12), "A-B": (1.4, 6.0, 0.95), "B-B": (0.6, 4.0, 1.0)}
    potential = {"type": "morse", "cutoff": 2.5, "shift": True,
                 "pairs": {pair: dict(zip(("d0", "alpha", "r0"), values)) for pair, values in pairs.items()}}
    commands = ["pair_style morse 2.5", "pair_modify shift yes",
                *(f"pair_coeff {types} {' '.join(map(str, values))}"
                  for types, values in zip(("1 1", "1 2", "2 2"), pairs.values()))]
    run = steadmd.run(mixture(potential=potential, precision=precision), "--tasks", 2)
    assert_matches_lammps(run, lammps, "\n".join(commands), energy=tolerance, force=2 * tolerance)


def tabulate_mixture(steadmd, lammps, grid, inner):
    """The potential section for the mixture, as LAMMPS tabulates it."""
    sections = {"A-A": ("1 1", 2.5), "A-B": ("1 2", 2.0), "B-B": ("2 2", 2.2)}
    lammps.run("\n".join([
        f"read_data {steadmd.run(mixture(steps=0)) / 'final.data'}", LAMMPS_MIXTURE,
        # The last row of a table that ended at the cutoff itself would have no force.
        *(f"pair_write {types} 3000 {grid} {inner} {cutoff - 1e-9} mixture.table {name}"
          for name, (types, cutoff) in sections.items())]))
    return {"type": "table", "file": "mixture.table", "pairs": {name: name for name in sections}}


@pytest.mark.parametrize("grid, precision", [("r", "mixed"), ("rsq", "mixed"), ("r", "double")])
def test_a_table_matches_what_lammps_tabulated(steadmd, lammps, grid, precision):
    job = mixture(potential=tabulate_mixture(steadmd, lammps, grid, 0.5), precision=precision)
    run = steadmd.run(job, "--tasks", 2)
    assert_matches_lammps(run, lammps, LAMMPS_MIXTURE)
    assert_same_results(run, steadmd.run(job, "--tasks", 1, "--simd", "scalar"))


@pytest.mark.parametrize("cells", [10, pytest.param(15, marks=pytest.mark.long)])
def test_energy_is_conserved_over_10000_steps(steadmd, cells):
    thermo = steadmd.run(argon(cells, steps=10_000, output={"thermo": {"every": 100}}), "--tasks", 1).thermo
    atoms = 4 * cells**3
    assert thermo["potential_energy"][0] / atoms == pytest.approx(-6.332812, abs=2e-6)
    melted = thermo["step"] > 0
    slope, _ = np.polyfit(thermo["step"][melted], thermo["total_energy"][melted] / atoms, 1)
    assert abs(slope * 10_000) < 2e-4


def assert_stopped_cleanly(run, cause):
    assert re.search(r"step \d+", run.stderr) and re.search(r"atoms? \d+", run.stderr), run.stderr
    assert re.search(cause, run.stderr), run.stderr
    assert run.summary["status"] == "failed"
    for path in run.path.iterdir():
        if path.suffix in (".csv", ".xyz", ".data", ".json"):
            assert not re.search(r"\b(nan|inf)\b", path.read_text(), re.IGNORECASE), path


@pytest.mark.parametrize("changes, tasks", [
    ({"timestep": 0.1}, 1),
    ({"timestep": 0.1}, 4),
    ({"timestep": 0.1, "precision": "double"}, 2),
    ({"timestep": 0.1, "boundary": "wall"}, 2),
    ({"timestep": 1e6}, 2),
    ({"temperature": 1e15}, 1),
])
def test_a_blow_up_names_the_step_the_atoms_and_the_cause(steadmd, changes, tasks):
    job = mixture(**changes, output={"thermo": {"every": 1}, "trajectory": {"every": 1}})
    assert_stopped_cleanly(steadmd.run(job, "--tasks", tasks, expect=1), "timestep")


def test_a_force_too_large_to_sum_stops_the_run(steadmd):
    """No pair's force is large, but thousands of them add up at the surface."""
    job = argon(10, steps=0, boundary="open", potential={
        "type": "morse", "cutoff": 40, "pairs": {"Ar-Ar": {"d0": 1, "alpha": 0.001, "r0": 700}}})
    assert_stopped_cleanly(steadmd.run(job, "--tasks", 2, expect=1), "too large to sum")


def test_a_pair_inside_its_table_stops_the_run(steadmd, lammps):
    job = mixture(potential=tabulate_mixture(steadmd, lammps, "r", 0.9))
    assert_stopped_cleanly(steadmd.run(job, "--tasks", 2, expect=1), "table")
