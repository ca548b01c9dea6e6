"""Tersoff, Stillinger-Weber and EAM through `steadmd run`: against LAMMPS, and against themselves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from harness import POTENTIALS, Lammps, Steadmd, assert_same_results, relative_rms
from harness.faults import ENDLESS, finish
from harness.lammps import COMPONENTS, Evaluation
from harness.program import Run

pytestmark = pytest.mark.skipif(not POTENTIALS.is_dir(), reason=f"{POTENTIALS} is absent (Debian: lammps-data)")

Job = dict[str, Any]
LAMMPS_STYLES = {".tersoff": "tersoff", ".sw": "sw", ".eam": "eam", ".alloy": "eam/alloy", ".fs": "eam/fs"}
# Of the energy, and of forces and pressures.
TOLERANCES = {"mixed": (2e-6, 1e-4), "double": (1e-8, 1e-8)}


@dataclass(frozen=True)
class Material:
    """A crystal with its elements at random, in equal parts unless `parts` says otherwise."""

    file: str
    lattice: str
    constant: float
    elements: str
    parts: tuple[float, ...] = ()
    temperature: float = 2000
    timestep: float = 0.001

    @property
    def style(self) -> str:
        return LAMMPS_STYLES[Path(self.file).suffix]

    def job(self, steps: int = 40, cells: Any = None, **changes: Any) -> Job:
        elements = self.elements.split()
        names = [element.partition("(")[0] for element in elements]
        potential: Job = {"type": self.style.partition("/")[0], "file": self.file}
        if names != elements:
            potential["elements"] = dict(zip(names, elements))
        parts = self.parts or [1 / len(names)] * len(names)
        return {
            "units": "metal", "seed": 3, "temperature": self.temperature, "timestep": self.timestep,
            "atoms": {"lattice": self.lattice, "constant": self.constant, "species": dict(zip(names, parts)),
                      "cells": cells or {"diamond": 3, "bcc": 5}.get(self.lattice, 4)},
            "potential": potential, "stages": [{"type": "nve", "steps": steps}], "output": {"thermo": {"every": 10}},
        } | changes

    def commands(self, folder: Path) -> str:
        """For LAMMPS. It takes masses from an EAM file."""
        path = symmetrised(self.file, folder) if self.file in LOPSIDED else POTENTIALS / self.file
        return f"pair_style {self.style}\npair_coeff * * {path} {self.elements if self.style != 'eam' else ''}"


def metals(lattice: str, constant: float, elements: str, *files: str) -> list[Material]:
    return [Material(file, lattice, constant, elements) for file in files]


MATERIALS = {material.file: material for material in [
    Material("Si.tersoff", "diamond", 5.431, "Si", temperature=5000),
    Material("Ge.tersoff", "diamond", 5.657, "Ge", temperature=4000),
    *(Material(f"SiC{year}.tersoff", "diamond", 4.4, "Si C")
      for year in ("", "_1989", "_1990", "_1994", "_Erhart-Albe")),
    Material("SiCGe.tersoff", "diamond", 5.4, "Si(D) Ge", temperature=4000),
    Material("SiO.tersoff", "diamond", 4.6, "Si O"),
    Material("GaN.tersoff", "diamond", 4.6, "Ga N"),
    Material("BNC.tersoff", "diamond", 3.7, "B N C"),
    Material("Si.sw", "diamond", 5.431, "Si", temperature=5000),
    Material("GaN.sw", "diamond", 4.6, "Ga N"),
    Material("CdTe.sw", "diamond", 6.48, "Cd Te"),
    Material("CdTeZnSeHgS0.sw", "diamond", 6.1, "Cd Te Zn Se Hg S", parts=(0.2, 0.2, 0.2, 0.2, 0.1, 0.1)),
    *metals("fcc", 4.09, "Ag", "Ag_u3.eam"),
    *metals("fcc", 4.08, "Au", "Au_u3.eam"),
    *metals("fcc", 3.89, "Pd", "Pd_u3.eam"),
    *metals("fcc", 3.92, "Pt", "Pt_u3.eam"),
    *metals("fcc", 3.52, "Ni", "Ni_u3.eam", "Ni_smf7.eam"),
    *metals("fcc", 4.05, "Al", "Al_jnp.eam", "Al_zhou.eam.alloy", "Al_mm.eam.fs"),
    *metals("fcc", 3.615, "Cu", "Cu_u3.eam", "Cu_u6.eam", "Cu_smf7.eam", "Cu_mishin1.eam.alloy", "Cu_zhou.eam.alloy"),
    *metals("bcc", 3.165, "W", "W_zhou.eam.alloy"),
    *metals("bcc", 2.855, "Fe", "Fe_mm.eam.fs"),
    *metals("fcc", 4.5, "Mg", "Mg_mm.eam.fs"),
    *metals("bcc", 3.57, "Zr", "Zr_mm.eam.fs"),
    *metals("fcc", 3.85, "Cu Al", "AlCu.eam.alloy"),
    *metals("fcc", 3.85, "Al O", "AlO.eam.alloy"),
    *metals("bcc", 2.9, "Co Al", "CoAl.eam.alloy"),
    *metals("fcc", 3.57, "Cu Ni", "CuNi.eam.alloy"),
    *metals("bcc", 3.1, "Cu Ta", "CuTa.eam.alloy"),
    *metals("bcc", 2.95, "Al Fe", "AlFe_mm.eam.fs"),
    *metals("bcc", 3.25, "Zr Cu", "CuZr_mm.eam.fs"),
    *metals("bcc", 2.95, "V Fe", "VFe_mm.eam.fs"),
    Material("FeP_mm.eam.fs", "bcc", 2.855, "Fe P", parts=(0.9, 0.1)),
    *(Material(f"NiAlH_jea.eam.{kind}", "fcc", 3.6, "Al H Ni", parts=(0.25, 0.1, 0.65), timestep=0.0005)
      for kind in ("alloy", "fs")),
]}
LOPSIDED = ("SiC_1989.tersoff", "SiC_1994.tersoff", "CdTeZnSeHgS0.sw")
# One of each layout and oddity. The others are marked long.
QUICK = ("Si.tersoff", "SiC_1989.tersoff", "SiCGe.tersoff", "GaN.tersoff", "BNC.tersoff", "Si.sw", "GaN.sw",
         "CdTeZnSeHgS0.sw", "Cu_u3.eam", "Ni_smf7.eam", "Cu_mishin1.eam.alloy", "CoAl.eam.alloy", "Al_mm.eam.fs",
         "NiAlH_jea.eam.fs")
MELTS = {
    "tersoff": replace(MATERIALS["Si.tersoff"], temperature=12000),
    "sw": replace(MATERIALS["GaN.sw"], temperature=9000),
    "eam": replace(MATERIALS["CuZr_mm.eam.fs"], temperature=6000, timestep=0.002),
}


def symmetrised(file: str, folder: Path) -> Path:
    """A copy in which the terms that stand twice both have their mean."""
    words = re.sub("#.*", "", (POTENTIALS / file).read_text()).split()
    width = 17 if file.endswith(".tersoff") else 14
    entries = {tuple(words[at:at + 3]): np.array(words[at + 3:at + width], dtype=float)
               for at in range(0, len(words), width)}
    lines = []
    for (i, j, k), numbers in entries.items():
        mean = numbers.copy()
        if width == 17 and j == k:
            mean[10:] = (numbers[10:] + entries[j, i, i][10:]) / 2  # R, D, lambda1 and A
        elif width == 14:
            other = entries[i, k, j]
            mean[3] = (numbers[0] * numbers[3] + other[0] * other[3]) / 2 / numbers[0]  # lambda x epsilon
            mean[5] = (numbers[5] + other[5]) / 2
        lines.append(" ".join([i, j, k, *(f"{number:.17g}" for number in mean)]))
    (folder / file).write_text("\n".join(lines) + "\n")
    return folder / file


def again_in_double(steadmd: Steadmd, job: Job, run: Run) -> Run:
    """Evaluates a run's last structure."""
    atoms = {"file": run / "final.data", "species": list(job["atoms"]["species"])}
    changes = {"atoms": atoms, "precision": "double", "stages": [{"type": "nve", "steps": 0}]}
    return steadmd.run({key: value for key, value in (job | changes).items() if key != "temperature"}, "--tasks", 1)


def assert_matches(run: Run, wanted: Evaluation, precision: str, virial: bool = True) -> None:
    thermo, (energy, force) = run.thermo, TOLERANCES[precision]
    tensor = np.array([thermo[name][-1] for name in COMPONENTS])
    errors = (abs(thermo["potential_energy"][-1] / wanted.energy - 1), relative_rms(run.final["forces"], wanted.forces),
              relative_rms(tensor - wanted.pressure_tensor + wanted.virial_pressure, wanted.virial_pressure) * virial)
    print(f"{precision}: energy {errors[0]:.1e}, forces {errors[1]:.1e}, virial {errors[2]:.1e}")
    assert errors[0] < energy and errors[1] < force and errors[2] < force


def test_every_file_of_lammps_data_is_covered() -> None:
    patterns = ("*.tersoff", "*.sw", "*.eam", "*.eam.alloy", "*.eam.fs")
    assert {path.name for pattern in patterns for path in POTENTIALS.glob(pattern)} <= set(MATERIALS)


@pytest.mark.parametrize("file", [pytest.param(file, marks=[] if file in QUICK else pytest.mark.long)
                                  for file in MATERIALS])
def test_a_hot_structure_matches_lammps(steadmd: Steadmd, lammps: Lammps, file: str) -> None:
    material = MATERIALS[file]
    run = steadmd.run(material.job(), "--tasks", 1)
    assert ("averaged" in run.stdout + run.stderr) == (file in LOPSIDED)
    wanted = lammps.evaluate(run / "final.data", material.commands(steadmd.folder), units="metal")
    assert_matches(run, wanted, "mixed")
    assert_matches(again_in_double(steadmd, material.job(), run), wanted, "double")


SHAPES: dict[str, tuple[Job, Job]] = {
    "smaller than the cutoff": ({"cells": [1, 1, 2]}, {}),
    "surface": ({"boundary": ["periodic", "wall", "open"]}, {"boundary": "p f f"}),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", MELTS)
def test_other_boxes_match_lammps(steadmd: Steadmd, lammps: Lammps, kind: str, shape: str) -> None:
    material, (changes, box) = MELTS[kind], SHAPES[shape]
    run = steadmd.run(material.job(steps=200, **changes), "--tasks", 3)
    wanted = lammps.evaluate(run / "final.data", material.commands(steadmd.folder), units="metal", **box)
    # final.data's box grows along an open axis, to hold the atoms.
    assert_matches(run, wanted, "mixed", virial=not box)


def test_a_sheet_in_two_dimensions_matches_lammps(steadmd: Steadmd, lammps: Lammps) -> None:
    graphene = Material("BNC.tersoff", "honeycomb", 2.49, "B N C", temperature=3000, timestep=0.0005)
    run = steadmd.run(graphene.job(cells=[10, 6], dimensions=2), "--tasks", 2)
    wanted = lammps.evaluate(run / "final.data", graphene.commands(steadmd.folder), units="metal", dimension=2)
    assert_matches(run, wanted, "mixed")


# The potential's file or text, and where its bonds end.
BOND_ENDS = {
    "tersoff": ("SiC.tersoff", 3.0),
    "sw": ("Si.sw", 1.8 * 2.0951),
    "sw without gamma": ("Si Si Si 2.1683 2.0951 1.80 0 0 -0.333 7.049556277 0.6022245584 4 0 0", 1.8 * 2.0951),
}


@pytest.mark.parametrize("case", BOND_ENDS)
def test_forces_fade_at_the_very_end_of_a_bond(steadmd: Steadmd, lammps: Lammps, case: str) -> None:
    """Separate corners of three atoms, each with one usual bond and one that nearly ends."""
    (source, end), style = BOND_ENDS[case], case.split()[0]
    model = steadmd.folder / "model"
    model.write_text(source if " " in source else (POTENTIALS / source).read_text())
    gaps = np.concatenate([np.geomspace(1e-8, 1e-2, 120), np.linspace(-1e-6, 1e-4, 96)])
    corners = [10 * np.array(cell) + 1 + [[0, 0, 0], [2.35, 0, 0], [0, end - gap, 0]]
               for cell, gap in zip(np.ndindex(6, 6, 6), gaps)]
    rows = "".join(f"Si {x:.17g} {y:.17g} {z:.17g}\n" for x, y, z in np.concatenate(corners))
    (steadmd.folder / "corners.xyz").write_text(f'{3 * len(gaps)}\nLattice="60 60 60"\n{rows}')
    job = {"units": "metal", "atoms": {"file": "corners.xyz"}, "potential": {"type": style, "file": "model"},
           "timestep": 0.001, "stages": [{"type": "nve", "steps": 0}]}
    mixed, double = (steadmd.run(job | {"precision": precision}, "--tasks", 1) for precision in ("mixed", "double"))
    wanted = lammps.evaluate(mixed / "final.data", f"pair_style {style}\npair_coeff * * {model} Si", units="metal")
    # Tersoff's force grows as the gap to the power 0.57, so one float's rounding of r is worth 1e-3 eV/A.
    errors = np.abs(mixed.final["forces"] - wanted.forces).reshape(len(gaps), -1).max(axis=1)
    assert errors.max() < 2e-3 and errors[gaps > 2e-5].max() < 2e-4
    assert np.abs(double.final["forces"] - wanted.forces).max() < 1e-5
    assert_same_results(mixed, steadmd.run(job, "--simd", "scalar", "--tasks", 1))


@pytest.mark.parametrize("kind", MELTS)
def test_each_atoms_energy_and_stress_match_lammps(steadmd: Steadmd, lammps: Lammps, kind: str) -> None:
    material = MELTS[kind]
    output = {"trajectory": {"every": 40, "include": ["energy", "stress"]}}
    run = steadmd.run(material.job(output=output, precision="double"), "--tasks", 2)
    lammps.run(f"""
        units metal
        read_data {run / "final.data"}
        {material.commands(steadmd.folder)}
        compute energy all pe/atom
        compute stress all stress/atom NULL
        dump shares all custom 1 lammps.shares c_energy c_stress[*]
        dump_modify shares sort id format float %.17g
        run 0""")
    wanted, frame = np.loadtxt(steadmd.folder / "lammps.shares", skiprows=9), run.trajectory[-1]
    assert relative_rms(frame["energies"], wanted[:, 0]) < 1e-6
    assert relative_rms(frame["atom_stress"], wanted[:, 1:]) < 1e-6


@pytest.mark.parametrize("kind", MELTS)
def test_a_melt_has_the_same_bytes_anywhere_and_after_a_lost_host(steadmd: Steadmd, kind: str) -> None:
    job = MELTS[kind].job(steps=600)
    alone = steadmd.run(job, "--tasks", 1)
    hit = steadmd.run(job, "--local-hosts", 3, "--tasks", 5, "--inject", "kill-host:host1@300")
    assert hit.events("host-lost") and hit.events("recovered")
    levels = ["scalar", "avx2", "avx512"]
    narrower = levels[:levels.index(alone.summary["simd"])]
    assert_same_results(alone, hit, *(steadmd.run(job, "--simd", level, "--tasks", 1) for level in narrower))


@pytest.mark.parametrize("kind", MELTS)
def test_a_melt_has_the_same_bytes_after_a_migration(steadmd: Steadmd, kind: str) -> None:
    run = steadmd.start(MELTS[kind].job(ENDLESS), "--local-hosts", 2, "--tasks", 2, "--balance", "off")
    run.wait_for_step(100)
    steadmd("migrate", run, 0, "host1")
    assert run.events("migrated") and not run.events("recovered")
    assert_same_results(*finish(run, MELTS[kind].job))


def test_dropping_a_large_systems_lists_at_the_end_changes_nothing(steadmd: Steadmd) -> None:
    """Unless the last step had a thermo row of its own, the closing row needs new lists."""
    with_row, without = (
        steadmd.run(MATERIALS["Si.sw"].job(steps=3, cells=14, output={"thermo": {"every": every}}), "--tasks", 2)
        for every in (3, 2))
    assert (with_row / "final.xyz").read_bytes() == (without / "final.xyz").read_bytes()
    assert all(column[-1] == without.thermo[name][-1] for name, column in with_row.thermo.items())


@pytest.mark.parametrize("file, cells", [
    ("Al_zhou.eam.alloy", 18), pytest.param("CuNi.eam.alloy", 25, marks=pytest.mark.long),
])
def test_pairs_that_eam_looks_up_twice_give_the_same_bytes(steadmd: Steadmd, file: str, cells: int) -> None:
    """One task has more pairs than it keeps slopes for, and each of two has fewer."""
    job = MATERIALS[file].job(steps=3, cells=cells)
    assert_same_results(steadmd.run(job, "--tasks", 1), steadmd.run(job, "--tasks", 2))


def drift_of(steps: np.ndarray, energies: np.ndarray) -> float:
    return float(np.polyfit(steps, energies, 1)[0] * (steps[-1] - steps[0]))


def drifts(steadmd: Steadmd, lammps: Lammps, material: Material, cells: int, seed: int) -> tuple[float, float]:
    """Ours and that of LAMMPS, in eV an atom over 10,000 steps from the same warm start."""
    job = material.job(steps=1000, cells=cells, seed=seed)
    start = steadmd.run(job, "--tasks", 1)
    atoms = len(start.final["pos"])
    theirs = lammps.thermo(f"""
        units metal
        read_data {start / "final.data"}
        {material.commands(steadmd.folder)}
        neighbor 1.0 bin
        neigh_modify every 1 delay 0
        timestep {material.timestep}
        fix move all nve
        thermo 10
        thermo_style custom step etotal
        thermo_modify norm no format float %.17g
        run 10000""")
    ours = steadmd.run(job | {"stages": [{"type": "nve", "steps": 11_000}]}, "--tasks", 1).thermo
    later = ours["step"] >= 1000
    return (drift_of(ours["step"][later], ours["total_energy"][later] / atoms),
            drift_of(theirs["Step"], theirs["TotEng"] / atoms))


# Cu_u3's force jumps at the cutoff, so its energy walks at random in both programs and one run says little.
@pytest.mark.long
@pytest.mark.parametrize("file, temperature, timestep, cells, seeds", [
    ("Si.tersoff", 1000, 0.001, 6, [3]),
    ("Si.sw", 1000, 0.001, 6, [3]),
    ("Cu_mishin1.eam.alloy", 1600, 0.005, 8, [3]),
    ("Cu_u3.eam", 1600, 0.005, 4, range(1, 11)),
])
def test_energy_drifts_no_more_than_in_lammps(steadmd: Steadmd, lammps: Lammps, file: str, temperature: float,
                                              timestep: float, cells: int, seeds: Sequence[int]) -> None:
    material = replace(MATERIALS[file], temperature=temperature, timestep=timestep)
    found = np.array([drifts(steadmd, lammps, material, cells, seed) for seed in seeds])
    ours, theirs = np.sqrt(np.mean(found**2, axis=0))
    print(f"drift in eV an atom, RMS: {ours:.1e}; LAMMPS: {theirs:.1e}; means: {found.mean(axis=0)}")
    assert ours <= max(2 * theirs, 1e-5)
