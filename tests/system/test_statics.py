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


def our_properties(steadmd, crystal, precision):
    """The lattice constant, the vacancy's energy, and C11, C12 and C44."""
    def run(*job, **atoms):
        done = steadmd.run(crystal.job(*job, **atoms) | {"precision": precision}, "--tasks", 1)
        assert "converge" not in done.stderr
        return done

    def stiffness(**atoms):
        """Along and across a pull in x."""
        pull, push = ({"type": "nve", "steps": 1, "timestep": 1e-3, "deform": {"x": strain / 1e-3}}
                      for strain in (STRAIN, -2 * STRAIN / (1 + STRAIN)))
        thermo = run([pull, relax, push, relax], constant, **atoms).thermo
        pulled = np.flatnonzero(thermo["stage"] == 2)[-1]
        return [(thermo[name][-1] - thermo[name][pulled]) / (2 * STRAIN * GIGAPASCAL) for name in ("pxx", "pyy")]

    relax = RELAX if precision == "double" else RELAX | {"force": 2e-5}
    perfect = run([relax | {"box": "iso"}])
    constant, atoms = perfect.thermo["lx"][-1] / 3, perfect.summary["atoms"]
    hole = run([relax], constant, edit=[{"delete": {"sphere": {"centre": [0, 0, 0], "radius": 0.5}}}])
    vacancy = hole.thermo["potential_energy"][-1] - perfect.thermo["potential_energy"][-1] * (atoms - 1) / atoms
    # For a pull along [110], these two are (C11 + C12) / 2 plus and minus C44.
    along, across = stiffness(orient={"x": [1, 1, 0], "z": [0, 0, 1]})
    return constant, vacancy, np.array([*stiffness(), (along - across) / 2])


def lammps_properties(lammps, crystal):
    def run(constant, commands):
        return {name: column[-1] for name, column in lammps.thermo(crystal.deck(constant, commands)).items()}

    rough = run(crystal.guess, "fix box all box/relax iso 0")["Lx"] / 3
    perfect = run(rough, "fix box all box/relax iso 0")
    constant = perfect["Lx"] / 3
    hole = run(constant, "region hole sphere 0 0 0 0.1\ndelete_atoms region hole")
    pulled, pushed = (run(constant, f"change_box all x scale {1 + strain} remap") for strain in (STRAIN, -STRAIN))
    sheared = run(constant, f"change_box all xy final {3 * STRAIN} remap")
    stresses = [pushed["Pxx"] - pulled["Pxx"], pushed["Pyy"] - pulled["Pyy"], -2 * sheared["Pxy"]]
    return (constant, hole["PotEng"] - perfect["PotEng"] * hole["Atoms"] / perfect["Atoms"],
            np.array(stresses) / (2 * STRAIN * GIGAPASCAL))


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
    thermo = steadmd.run(CRYSTALS["Cu"].job([stage], 3.6) | {"temperature": 300}, "--tasks", 1).thermo
    assert (thermo["pxx"][-1], thermo["pzz"][-1]) == pytest.approx((10_000, -5000), abs=0.1)
    assert thermo["ly"][-1] == thermo["ly"][0] and thermo["time"][-1] == 0
