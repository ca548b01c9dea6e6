"""What a run works out as it goes, against plain calculations from its own frames."""

import itertools

import numpy as np
import pytest

from harness import argon, assert_same_results, read_csv
from harness.series import average, block_error

PAIRS = {"A-A": {"epsilon": 1, "sigma": 1}, "B-B": {"epsilon": 0.5, "sigma": 0.88}}
MASSES = {"A": 1, "B": 3}
MIXTURE = {"A": 0.75, "B": 0.25}
TILTED = 'Lattice="5.5 0 0 2.7 5 0 -1.5 2 4.5" Properties=species:S:1:pos:R:3\n'
BATH = {"type": "nvt", "steps": 600, "temperature": 2}
CASES = {
    "past-half-the-box": {},
    "npt": {"stages": [BATH | {"type": "npt", "pressure": 1, "pressure_tau": 1}]},
    "tilted": {"atoms": {"file": "tilted.xyz"}},
    "deformed": {"atoms": {"file": "tilted.xyz"}, "stages": [BATH | {"deform": {"x": 0.1, "z": -0.03}}]},
    "walls": {"boundary": ["periodic", "wall", "periodic"]},
    "2-d": {"dimensions": 2, "atoms": {"lattice": "hex", "cells": [8, 5], "density": 0.7, "species": MIXTURE}},
}
BINS, REACH = 40, 4.0


def write_tilted(path):
    cell = np.array(TILTED.split('"')[1].split(), dtype=float).reshape(3, 3)
    sites = np.array(list(itertools.product(np.arange(4) / 4, repeat=3))) @ cell
    path.write_text("64\n" + TILTED + "".join(f"{'AAAB'[n % 4]} {x} {y} {z}\n" for n, (x, y, z) in enumerate(sites)))


@pytest.fixture(scope="module", params=CASES)
def sampled(request, module_steadmd):
    """A run with a frame at every sample, and the axes that are periodic."""
    write_tilted(module_steadmd.folder / "tilted.xyz")
    job = argon(
        atoms={"lattice": "fcc", "cells": 3, "density": 0.7, "species": MIXTURE}, stages=[BATH],
        species={name: {"mass": mass} for name, mass in MASSES.items()},
        potential={"type": "lj", "cutoff": 2.5, "pairs": PAIRS},
        output={"trajectory": {"every": 100, "include": ["unwrapped", "velocities"]}, "msd": {"every": 100},
                "rdf": {"every": 100, "bins": BINS, "max": REACH}, "profile": {"every": 100, "bins": 3, "axis": "x"}},
    ) | CASES[request.param]
    dimensions = job.get("dimensions", 3)
    periodic = np.broadcast_to(job.get("boundary", "periodic"), 3) == "periodic"
    return module_steadmd.run(job, "--tasks", 3), dimensions, periodic & (np.arange(3) < dimensions)


def fractions(frame, periodic):
    origin = np.array(frame.info.get("Origin", "0 0 0").split(), dtype=float)
    return (inside := (frame["pos"] - origin) @ np.linalg.inv(frame.cell)) - np.floor(inside) * periodic


def volume(frame, dimensions):
    return np.linalg.det(frame.cell[:dimensions, :dimensions])


def plain_rdf(frame, dimensions, periodic, first, second):
    a, b = (fractions(frame, periodic)[np.isin(frame["species"], names)] for names in (first, second))
    shifts = np.array(list(itertools.product(*(range(-2, 3) if wraps else [0] for wraps in periodic))))
    distances = np.linalg.norm((a[:, None, None] - b[:, None] + shifts) @ frame.cell, axis=-1)
    counts, edges = np.histogram(distances[distances > 0], BINS, (0, REACH))
    shells = np.diff(edges**dimensions) * np.pi * (4 / 3 if dimensions == 3 else 1)
    return counts / (shells * len(a) * len(b) / volume(frame, dimensions))


def test_the_rdf_is_that_of_the_frames(sampled):
    run, *space = sampled
    table, frames = read_csv(run / "rdf.csv"), run.trajectory[1:]
    assert table["r"] == pytest.approx((np.arange(BINS) + 0.5) * REACH / BINS)
    for column, first, second in [("g", "AB", "AB"), ("g_A-A", "A", "A"), ("g_A-B", "A", "B"), ("g_B-B", "B", "B")]:
        expected = np.mean([plain_rdf(frame, *space, list(first), list(second)) for frame in frames], axis=0)
        assert table[column] == pytest.approx(expected, rel=1e-6)


def test_the_msd_is_that_of_the_frames(sampled):
    run, *_ = sampled
    table, frames = read_csv(run / "msd.csv"), run.trajectory
    species = frames[0]["species"]
    open_box = np.zeros(3)
    moved = np.array([(fractions(frame, open_box) - fractions(frames[0], open_box)) @ frame.cell for frame in frames])
    moved -= np.average(moved, axis=1, weights=[MASSES[name] for name in species])[:, None]
    squares = (moved**2).sum(axis=2)
    assert table["time"] == pytest.approx(0.5 * np.arange(7)) and table["msd"][-1] > 1
    assert table["msd"] == pytest.approx(squares.mean(axis=1), rel=1e-6)
    for name in MASSES:
        assert table[f"msd_{name}"] == pytest.approx(squares[:, species == name].mean(axis=1), rel=1e-6)


def test_a_crystal_that_only_follows_its_box_has_not_moved(steadmd):
    pull = {"type": "nve", "steps": 40, "deform": {"x": 0.25}}
    job = argon(3, temperature=0, precision="double", stages=[pull], output={"msd": {"every": 10}})
    alone, shared = (steadmd.run(job, "--tasks", tasks) for tasks in (1, 3))
    assert read_csv(alone / "msd.csv")["msd"] == pytest.approx(np.zeros(5), abs=1e-12)
    assert_same_results(alone, shared)


def test_the_profile_is_that_of_the_frames(sampled):
    run, dimensions, periodic = sampled
    density, heat, freedoms = np.zeros((3, 3))
    for frame, slab in itertools.product(run.trajectory[1:], range(3)):
        inside = np.floor(3 * fractions(frame, periodic)[:, 0]) == slab
        masses, velocities = np.array([MASSES[name] for name in frame["species"][inside]]), frame["vel"][inside]
        density[slab] += inside.sum() * 3 / volume(frame, dimensions) / 6
        heat[slab] += (masses @ (velocities - np.average(velocities, axis=0, weights=masses)) ** 2).sum()
        freedoms[slab] += dimensions * (inside.sum() - 1)
    table = read_csv(run / "profile.csv")
    assert table["density"] == pytest.approx(density, rel=1e-6)
    assert table["temperature"] == pytest.approx(heat / freedoms, rel=1e-5)


def test_averages_are_those_of_the_rows_and_their_errors_allow_for_correlation(steadmd):
    bath = {"type": "nvt", "temperature": 1.5}
    run = steadmd.run(argon(2, stages=[bath | {"steps": 1000}, bath | {"steps": 60_000}],
                            output={"thermo": {"every": 2}}), "--tasks", 1)
    thermo = run.thermo
    for quantity in ("temperature", "potential_energy", "pressure"):
        values = thermo[quantity][thermo["stage"] == 2]
        mean, error = average(run, 2, quantity)
        assert mean == pytest.approx(values.mean(), rel=1e-8)
        assert error == pytest.approx(block_error(values, 40), rel=0.4)
        assert error > 3 * values.std() / np.sqrt(len(values))
