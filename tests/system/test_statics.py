"""Minimisation, and what it is used to find, against LAMMPS on a job that shares no file but the potential."""

from dataclasses import dataclass

import numpy as np
import pytest

from harness import POTENTIALS, argon


@dataclass
class Crystal:
    element: str
    lattice: str
    guess: float
    style: str
    file: str

    def job(self, stages, constant=None, **atoms):
        return {"units": "metal", "precision": "double", "stages": stages,
                "atoms": {"lattice": self.lattice, "cells": 3, "constant": constant or self.guess,
                          "species": self.element} | atoms,
                "potential": {"type": self.style.partition("/")[0], "file": self.file}}

    def deck(self, constant, commands):
        return f"""
            units metal
            lattice {self.lattice} {constant}
            region box prism 0 3 0 3 0 3 0 0 0
            create_box 1 box
            create_atoms 1 box
            mass 1 1
            pair_style {self.style}
            pair_coeff * * {POTENTIALS / self.file} {self.element}
            thermo_style custom atoms pe lx pxx pyy pxy
            thermo_modify format float %.15g
            min_modify line quadratic
            {commands}
            minimize 0 1e-8 2000 20000"""


CRYSTALS = {
    "Cu": Crystal("Cu", "fcc", 3.55, "eam/alloy", "Cu_mishin1.eam.alloy"),
    "Si-sw": Crystal("Si", "diamond", 5.5, "sw", "Si.sw"),
    "Si-tersoff": Crystal("Si", "diamond", 5.5, "tersoff", "Si.tersoff"),
}
RELAX = {"type": "minimize", "force": 1e-7}
STRAIN = 1e-3
GIGAPASCAL = 1e4


def last_row(table):
    return {name.lower(): column[-1] for name, column in table.items()}


def our_properties(steadmd, crystal, precision):
    def run(*job, **atoms):
        done = steadmd.run(crystal.job(*job, **atoms) | {"precision": precision}, "--tasks", 1)
        assert "converge" not in done.stderr
        return last_row(done.thermo) | {"atoms": done.summary["atoms"]}

    relax = RELAX if precision == "double" else {"type": "minimize"}
    perfect = run([relax | {"box": "iso"}])
    constant = perfect["lx"] / 3
    hole = run([relax], constant, edit=[{"delete": {"sphere": {"centre": [0, 0, 0], "radius": 0.5}}}])
    pull = [{"type": "nve", "steps": 1, "timestep": 1e-3, "deform": {"x": STRAIN / 1e-3}}, relax]
    along_edge = run(pull, constant)
    # Along [110], the stiffness across the pull is (C11 + C12) / 2 - C44, and along it the same + C44.
    diagonal = run(pull, constant, orient={"x": [1, 1, 0], "z": [0, 0, 1]})
    stresses = [along_edge["pxx"], along_edge["pyy"], (diagonal["pxx"] - diagonal["pyy"]) / 2]
    return (constant, hole["potential_energy"] - perfect["potential_energy"] * hole["atoms"] / perfect["atoms"],
            np.array(stresses) / -STRAIN / GIGAPASCAL)


def lammps_properties(lammps, crystal):
    def run(constant, commands):
        return last_row(lammps.thermo(crystal.deck(constant, commands)))

    rough = run(crystal.guess, "fix box all box/relax iso 0")["lx"] / 3
    perfect = run(rough, "fix box all box/relax iso 0")
    constant = perfect["lx"] / 3
    hole = run(constant, "region hole sphere 0 0 0 0.1\ndelete_atoms region hole")
    pulled = run(constant, f"change_box all x scale {1 + STRAIN} remap")
    sheared = run(constant, f"change_box all xy final {3 * STRAIN} remap")
    return (constant, hole["poteng"] - perfect["poteng"] * hole["atoms"] / perfect["atoms"],
            np.array([pulled["pxx"], pulled["pyy"], sheared["pxy"]]) / -STRAIN / GIGAPASCAL)


@pytest.mark.parametrize("precision", ["mixed", pytest.param("double", marks=pytest.mark.long)])
@pytest.mark.parametrize("name", CRYSTALS)
def test_lattice_constant_vacancy_and_elastic_constants_are_those_of_lammps(steadmd, lammps, name, precision):
    ours, theirs = our_properties(steadmd, CRYSTALS[name], precision), lammps_properties(lammps, CRYSTALS[name])
    print(name, precision, ours, theirs)
    assert ours[0] == pytest.approx(theirs[0], abs=1e-4)
    assert ours[1] == pytest.approx(theirs[1], abs=1e-3)
    assert ours[2] == pytest.approx(theirs[2], rel=0.01)


@pytest.mark.parametrize("boundary", ["periodic", "open", "wall"])
def test_random_atoms_come_to_rest(steadmd, boundary):
    job = argon(atoms={"random": 200, "density": 0.9, "species": "Ar"}, boundary=boundary, precision="double",
                stages=[{"type": "minimize", "force": 0.05}], output={"thermo": {"every": 1}})
    run = steadmd.run(job, "--tasks", 1)
    final, energy = run.final, run.thermo["potential_energy"]
    assert "converge" not in run.stderr and energy[-1] < -4 * 200 and energy[-1] < energy.min() + 0.1
    inside = np.all((final["pos"] > 1e-6) & (final["pos"] < final.cell[0, 0] - 1e-6), axis=1)
    assert np.linalg.norm(final["forces"][inside | (boundary != "wall")], axis=1).max() <= 0.05


def test_each_axis_relaxes_to_its_own_pressure(steadmd):
    stage = RELAX | {"box": "aniso", "pressure": {"x": 10_000, "z": -5000}}
    thermo = steadmd.run(CRYSTALS["Cu"].job([stage], 3.6), "--tasks", 1).thermo
    assert (thermo["pxx"][-1], thermo["pzz"][-1]) == pytest.approx((10_000, -5000), abs=0.1)
    assert thermo["ly"][-1] == thermo["ly"][0] and thermo["time"][-1] == 0
