"""Thermostats and barostats, against NIST's equation of state and the laws of their ensembles."""

import math

import numpy as np
import pytest

from harness import argon, read_csv
from harness.series import average, block_error

THERMOSTATS = ["bussi", "langevin", "nose-hoover"]
UNIT_PAIR = {"Ar-Ar": {"epsilon": 1.0, "sigma": 1.0}}


def fluid(density, cells, stages, every=10, **changes):
    atoms = {"lattice": "fcc", "cells": cells, "density": density, "species": "Ar"}
    return argon(atoms=atoms, stages=stages, output={"thermo": {"every": every}}, **changes)


def rows_of(run, stage):
    thermo = run.thermo
    return {name: column[thermo["stage"] == stage] for name, column in thermo.items()}


@pytest.mark.parametrize("thermostat", THERMOSTATS)
@pytest.mark.parametrize("steps, slack", [(12_000, 5), pytest.param(200_000, 1, marks=pytest.mark.long)])
def test_the_liquid_is_on_nists_equation_of_state(steadmd, thermostat, steps, slack):
    """The National Institute of Standards and Technology's Monte Carlo result for 500 atoms."""
    bath = {"type": "nvt", "temperature": 0.9, "thermostat": thermostat}
    stages = [bath | {"steps": 500, "temperature": 2}, bath | {"steps": 2000}, bath | {"steps": steps}]
    potential = {"type": "lj", "cutoff": 3, "tail": True, "pairs": UNIT_PAIR}
    run = steadmd.run(fluid(0.776, 5, stages, every=25, potential=potential), "--tasks", 1)
    energy, energy_error = average(run, 3, "potential_energy") / 500
    pressure, pressure_error = average(run, 3, "pressure")
    print(f"{thermostat}: {energy:.4f} +- {energy_error:.4f}, {pressure:.4f} +- {pressure_error:.4f}")
    assert abs(energy + 5.4689) < 0.004 * slack and 0 < energy_error < 0.004 / 3 * slack
    assert abs(pressure - 0.24056) < 0.02 * slack and 0 < pressure_error < 0.02 / 3 * slack


def distance_from_gamma(values, shape):
    """Kolmogorov's statistic times the root of the count, which exceeds 1.95 in one trial of 1,000."""
    grid = np.linspace(0, 4 * shape, 100_001)[1:]
    cumulative = np.cumsum(np.exp((shape - 1) * np.log(grid) - grid - math.lgamma(shape))) * grid[0]
    expected = np.interp(np.sort(values), grid, cumulative)
    return np.abs(expected - (np.arange(len(values)) + 0.5) / len(values)).max() * math.sqrt(len(values))


@pytest.mark.parametrize("thermostat", THERMOSTATS)
@pytest.mark.parametrize("steps", [60_000, pytest.param(1_000_000, marks=pytest.mark.long)])
def test_the_kinetic_energy_has_the_canonical_distribution(steadmd, thermostat, steps):
    bath = {"type": "nvt", "temperature": 1.5, "thermostat": thermostat, "tau": 0.1}
    run = steadmd.run(fluid(0.5, 2, [bath | {"steps": 2000}, bath | {"steps": steps}], every=100), "--tasks", 1)
    heat, shape = rows_of(run, 2)["kinetic_energy"] / 1.5, 3 * (32 - 1) / 2
    print(f"{thermostat}: distance {distance_from_gamma(heat, shape):.2f}, variance {heat.var() / shape:.3f}")
    assert distance_from_gamma(heat, shape) < 1.95
    assert abs(heat.var() / shape - 1) < 4 * math.sqrt(2 / len(heat))
    assert distance_from_gamma(heat, shape + 3) > 1.95, "the test cannot tell two more atoms"


@pytest.mark.parametrize("coupling", [{"pressure": 2.0}, {"pressure": {"z": 2.0}}], ids=["iso", "one-axis"])
@pytest.mark.parametrize("steps", [100_000, pytest.param(800_000, marks=pytest.mark.long)])
def test_the_volume_fluctuates_as_the_equation_of_state_demands(steadmd, coupling, steps):
    """The variance is -kT dV/dP. The slope comes from the pressures of two fixed volumes."""
    bath = {"temperature": 2.0, "tau": 0.25}
    held = bath | {"type": "npt", "pressure_tau": 2} | coupling
    run = steadmd.run(fluid(0.55, 3, [held | {"steps": 4000}, held | {"steps": steps}], every=20), "--tasks", 1)
    volume = rows_of(run, 2)["volume"]
    pressures = []
    for factor in (0.95, 1.05):
        stages = [bath | {"type": "nvt", "steps": count} for count in (2000, steps // 2)]
        pressures.append(average(steadmd.run(fluid(108 / (factor * volume.mean()), 3, stages), "--tasks", 1), 2,
                                 "pressure"))
    (dense, dense_error), (thin, thin_error) = pressures
    expected = 2.0 * 0.1 * volume.mean() / (dense - thin)
    error = math.hypot(block_error((volume - volume.mean()) ** 2) / volume.var(),
                       math.hypot(dense_error, thin_error) / (dense - thin))
    print(f"variance over -kT dV/dP: {volume.var() / expected:.3f} +- {error:.3f}")
    assert abs(volume.var() / expected - 1) < 3 * error < 130 / math.sqrt(steps)
    assert (dense + thin) / 2 == pytest.approx(2.0, abs=0.06)


def test_an_ideal_gas_takes_the_exact_volume(steadmd):
    """The mean is N kT / P even for four atoms, where a term of order 1 / N that is left out would show."""
    potential = {"type": "lj", "cutoff": 0.3, "pairs": {"Ar-Ar": {"epsilon": 0, "sigma": 0.1}}}
    stage = {"type": "npt", "steps": 100_000, "temperature": 1, "pressure": 0.01, "thermostat": "langevin",
             "tau": 0.1, "pressure_tau": 0.5}
    run = steadmd.run(fluid(0.01, 1, [stage], every=50, potential=potential), "--tasks", 1)
    volume, error = average(run, 1, "volume")
    assert abs(volume - 400) < 4 * error < 50


CONSERVING = {name: {"type": "nvt", "thermostat": name} for name in THERMOSTATS} | {
    "npt": {"type": "npt", "pressure": 1.0},
    "npt-aniso-nose-hoover": {"type": "npt", "pressure": 1.0, "coupling": "aniso", "thermostat": "nose-hoover"},
}


@pytest.mark.parametrize("name", CONSERVING)
@pytest.mark.parametrize("cells, steps", [(6, 4000), pytest.param(15, 10_000, marks=pytest.mark.long)])
def test_the_conserved_quantity_does_not_drift(steadmd, name, cells, steps):
    run = steadmd.run(argon(cells, stages=[CONSERVING[name] | {"steps": steps, "temperature": 0.72}]), "--tasks", 1)
    thermo = run.thermo
    molten = thermo["step"] >= 500
    drift = np.polyfit(thermo["step"][molten], thermo["conserved"][molten] / (4 * cells**3), 1)[0] * steps
    print(f"{name}: {drift:.2e}")
    assert abs(drift) < 6e-4
    assert np.ptp(thermo["total_energy"]) > 10 * np.ptp(thermo["conserved"])


@pytest.mark.parametrize("thermostat", THERMOSTATS)
def test_a_ramp_is_followed_from_rest(steadmd, thermostat):
    stage = {"type": "nvt", "steps": 3000, "temperature": [1, 2], "thermostat": thermostat, "tau": 0.1}
    thermo = steadmd.run(argon(temperature=None, stages=[stage]), "--tasks", 1).thermo
    assert thermo["temperature"][0] == 0
    line = np.polyfit(thermo["step"][30:] / 3000, thermo["temperature"][30:], 1)
    assert line == pytest.approx([1, 1], abs=0.08)


@pytest.mark.parametrize("units, epsilon, pressure", [("metal", 0.010341, 400), ("real", 0.23847, 395)])
def test_the_default_coupling_times_suit_other_units(steadmd, units, epsilon, pressure):
    stage = {"type": "npt", "steps": 6000, "temperature": 60, "pressure": pressure}
    job = argon(units=units, species=None, timestep=None, temperature=60, stages=[stage, stage],
                atoms={"lattice": "fcc", "cells": 4, "constant": 5.3, "species": "Ar"},
                potential={"type": "lj", "cutoff": 8.5, "pairs": {"Ar-Ar": {"epsilon": epsilon, "sigma": 3.4}}})
    run = steadmd.run(job, "--tasks", 1)
    assert average(run, 2, "temperature")[0] == pytest.approx(60, abs=2)
    assert average(run, 2, "pressure")[0] == pytest.approx(pressure, abs=30)


def test_deform_strains_one_axis_while_the_others_hold_their_pressure(steadmd):
    held = {"type": "npt", "temperature": 0.05, "pressure_tau": 1}
    stages = [held | {"steps": 1500, "pressure": 0},
              held | {"steps": 2000, "pressure": {"y": 0, "z": 0}, "deform": {"x": 0.002}}]
    run = steadmd.run(fluid(1.05, 4, stages, temperature=0.1), "--tasks", 1)
    before, pulled = rows_of(run, 1), rows_of(run, 2)
    strain = 0.002 * (pulled["time"] - before["time"][-1])
    assert pulled["lx"] == pytest.approx(before["lx"][-1] * (1 + strain), rel=1e-9)
    assert pulled["pxx"][-1] < -0.5 and abs(pulled["pyy"].mean()) < 0.03 and abs(pulled["pzz"].mean()) < 0.03
    assert 0.25 < -np.polyfit(strain, pulled["ly"] / before["ly"][-1], 1)[0] < 0.5  # Poisson's ratio


@pytest.mark.parametrize("thermostat", THERMOSTATS)
def test_driven_groups_keep_their_velocity_and_stay_out_of_the_temperature(steadmd, thermostat):
    stage = {"type": "nvt", "steps": 1500, "temperature": 1.2, "thermostat": thermostat, "tau": 0.1,
             "freeze": "floor", "move": {"lid": [1.5, 0, 0]}}
    job = argon(boundary=["periodic", "periodic", "open"], stages=[stage],
                groups={"floor": {"block": {"z": [-1, 1]}}, "lid": {"block": {"z": [6.5, 9]}}},
                output={"thermo": {"every": 10}, "trajectory": {"every": 1500, "include": "unwrapped"}})
    run = steadmd.run(job, "--tasks", 1)
    first, last = (frame["pos"] for frame in run.trajectory)
    floor, lid = first[:, 2] < 1, first[:, 2] > 6.5
    assert floor.sum() == lid.sum() == 100
    assert np.array_equal(last[floor], first[floor])
    assert last[lid] - first[lid] == pytest.approx(np.tile([1.5 * 7.5, 0, 0], (100, 1)), abs=1e-4)
    free = run.final["vel"][~floor & ~lid]
    assert run.thermo["temperature"][-1] == pytest.approx(((free - free.mean(axis=0)) ** 2).sum() / (3 * 299))
    assert run.thermo["temperature"][50:].mean() == pytest.approx(1.2, rel=0.05)


def test_a_thermostat_on_one_group_leaves_the_rest_alone(steadmd):
    """Two crystals, out of each other's reach."""
    atoms = {"lattice": "fcc", "cells": [4, 4, 10], "density": 1.05, "species": "Ar",
             "edit": [{"delete": {"block": {"z": [4, 11]}}}]}
    job = argon(atoms=atoms, boundary=["periodic", "periodic", "open"], temperature=0.1,
                groups={"bath": {"block": {"z": [-1, 5]}}},
                output={"profile": {"every": 20, "bins": 2}})
    heated, alone = (steadmd.run(job | {"stages": [stage | {"steps": 600}]}, "--tasks", 1) for stage in (
        {"type": "nvt", "temperature": 0.3, "tau": 0.05, "thermostat_group": "bath"}, {"type": "nve"}))
    upper = alone.final["pos"][:, 2] > 8
    assert np.array_equal(heated.final["vel"][upper], alone.final["vel"][upper])
    assert read_csv(heated / "profile.csv")["temperature"] == pytest.approx([0.3, 0.05], rel=0.15)
