"""The examples run, and smaller copies of three of them find what LAMMPS finds."""

import math
import re

import numpy as np
import pytest
import yaml

from harness import POTENTIALS, SOURCE, read_csv
from harness.series import average

EXAMPLES = sorted(path.stem for path in (SOURCE / "examples").glob("*.yaml"))
SEEDS = range(1, 7)
COPPER = f"pair_style eam/alloy\npair_coeff * * {POTENTIALS}/Cu_mishin1.eam.alloy Cu\nneighbor 1 bin"


def example(name):
    return yaml.safe_load((SOURCE / "examples" / f"{name}.yaml").read_text())


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_shortened(steadmd, name):
    steadmd("check", SOURCE / "examples" / f"{name}.yaml")
    job = example(name)
    for stage in job["stages"]:
        if stage["type"] not in ("minimize", "grow"):
            stage["steps"] = min(stage["steps"], 30)
    run = steadmd.run(job, "--tasks", 1)
    thermo = run.thermo
    assert "converge" not in run.stderr and thermo["stage"][-1] == len(job["stages"])
    assert all(np.isfinite(column).all() for column in thermo.values())


def test_the_job_that_the_manual_gives_both_ways_starts_alike(steadmd, lammps):
    page = (SOURCE / "docs" / "from-lammps.md").read_text()
    deck, job = (re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1] for language in ("lammps", "yaml"))
    theirs = lammps.thermo(deck.partition("run 1000")[0].replace("Cu_mishin1", f"{POTENTIALS}/Cu_mishin1") + "run 0")
    ours = steadmd.run(job, "--tasks", 1).thermo
    assert ours["temperature"][0] == pytest.approx(theirs["Temp"][0])
    assert ours["potential_energy"][0] == pytest.approx(theirs["PotEng"][0], rel=1e-6)
    assert ours["pressure"][0] == pytest.approx(theirs["Press"][0], abs=5)  # bar, in mixed precision


def assert_within_scatter(what, ours, theirs):
    """Each program runs with every seed. The means differ by less than three errors, which are small."""
    ours, theirs = (np.array([measure(seed) for seed in SEEDS]) for measure in (ours, theirs))
    print(what, *(f"{values.mean():.4g} +- {values.std(ddof=1):.2g}" for values in (ours, theirs)), sep="; ")
    error = math.sqrt((ours.var(ddof=1) + theirs.var(ddof=1)) / len(SEEDS))
    assert abs(ours.mean() - theirs.mean()) < 3 * error < 0.1 * abs(theirs.mean())


def crystal_deck(constant, cells, potential, temperature, timestep, seed):
    return f"""
        units metal
        lattice fcc {constant}
        region box block 0 {cells} 0 {cells} 0 {cells}
        create_box 1 box
        create_atoms 1 box
        {potential}
        neigh_modify delay 0
        velocity all create {temperature} {seed} dist gaussian
        timestep {timestep}"""


@pytest.mark.long
def test_argon_diffuses_as_in_lammps(steadmd, lammps):
    job = example("argon-diffusion")
    job["atoms"]["cells"] = 6
    for stage, steps in zip(job["stages"], (1000, 1500, 4000)):
        stage["steps"] = steps

    def ours(seed):
        table = read_csv(steadmd.run(job | {"seed": seed}, "--tasks", 1) / "msd.csv")
        return np.polyfit(table["time"][1:], table["msd"][1:], 1)[0] / 6

    def theirs(seed):
        potential = "mass 1 39.948\npair_style lj/cut/opt 8.5\npair_coeff 1 1 0.010341 3.4\nneighbor 1.2 bin"
        table = lammps.thermo(crystal_deck((4 / 0.020713) ** (1 / 3), 6, potential, 200, 0.01, seed) + """
            fix bath all nvt temp 200 200 1
            run 1000
            fix bath all nvt temp 94.4 94.4 1
            run 1500
            fix bath all nvt temp 94.4 94.4 10
            reset_timestep 0
            compute moved all msd com yes
            thermo_style custom step c_moved[4]
            thermo 500
            run 4000""")
        return np.polyfit(0.01 * table["Step"][1:], table["c_moved[4]"][1:], 1)[0] / 6

    assert_within_scatter("D in A^2/ps", ours, theirs)


@pytest.mark.long
def test_copper_expands_as_in_lammps(steadmd, lammps):
    job = example("thermal-expansion")
    job["atoms"]["cells"] = 4
    job["stages"] = [{"type": "npt", "steps": steps, "temperature": temperature, "pressure": 0, "pressure_tau": 1}
                     for temperature in (300, 700) for steps in (1000, 3000)]

    def ours(seed):
        run = steadmd.run(job | {"seed": seed}, "--tasks", 1)
        return math.log(average(run, 4, "lx")[0] / average(run, 2, "lx")[0]) / 400

    def theirs(seed):
        cold, hot = (lammps.thermo(crystal_deck(3.63, 4, COPPER, 2 * temperature, 0.004, seed) + f"""
            fix bath all npt temp {temperature} {temperature} 0.4 iso 0 0 1
            thermo_style custom lx
            thermo 10
            run 1000
            run 3000""")["Lx"].mean() for temperature in (300, 700))
        return math.log(hot / cold) / 400

    assert_within_scatter("expansion per K", ours, theirs)


@pytest.mark.long
def test_the_nanowire_is_as_stiff_as_in_lammps(steadmd, lammps):
    job = example("nanowire")
    wire = {"axis": "z", "centre": [10.845, 10.845, 0], "radius": 10}
    job["atoms"] |= {"cells": [6, 6, 6], "edit": [{"keep": {"cylinder": wire}}]}
    settle, pull = job["stages"]
    job["stages"] = [settle | {"steps": 2000, "pressure_tau": 1}, pull | {"steps": 4000, "deform": {"z": 0.002}}]
    job["output"] = {"thermo": {"every": 10}}

    def modulus(length, pressure, volume):
        """In GPa, from the pull on the wire's own cross-section."""
        return np.polyfit(length / length.min(), -pressure * volume / length / (np.pi * 10**2) / 1e4, 1)[0]

    def ours(seed):
        thermo = steadmd.run(job | {"seed": seed}, "--tasks", 1).thermo
        return modulus(*(thermo[name][thermo["stage"] == 2] for name in ("lz", "pzz", "volume")))

    def theirs(seed):
        table = lammps.thermo(f"""
            units metal
            boundary f f p
            lattice fcc 3.615
            region box block -1 7 -1 7 0 6
            create_box 1 box
            region wire cylinder z 10.845 10.845 10 INF INF units box
            create_atoms 1 region wire
            {COPPER}
            neigh_modify delay 0
            velocity all create 300 {seed} dist gaussian
            timestep 0.004
            fix bath all npt temp 300 300 0.4 z 0 0 1
            run 2000
            unfix bath
            fix bath all nvt temp 300 300 0.4
            fix pull all deform 1 z erate 0.002
            thermo_style custom lz pzz vol
            thermo 10
            run 4000""")
        return modulus(table["Lz"], table["Pzz"], table["Volume"])

    assert_within_scatter("modulus in GPa", ours, theirs)
