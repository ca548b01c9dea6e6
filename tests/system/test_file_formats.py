"""What a run writes is read by ASE, LAMMPS and MDAnalysis, and what they write starts a run."""

import collections
import csv
import gzip

import numpy as np
import pytest

from harness import argon, relative_rms

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

STEPS, EVERY, TIMESTEP = 60, 20, 0.002
EVERYTHING = ["velocities", "forces", "unwrapped", "energy", "stress"]
PAIRS = {"Ar-Ar": {"epsilon": 0.0104, "sigma": 3.4}, "Ne-Ne": {"epsilon": 0.0031, "sigma": 2.8}}
LAMMPS_PAIRS = """
    pair_style lj/cut 7.5
    pair_coeff 1 1 0.0104 3.4
    pair_coeff 2 2 0.0031 2.8
    pair_modify mix arithmetic"""
POTENTIAL = {"type": "lj", "cutoff": 7.5, "pairs": PAIRS}
CELL = np.array([[16, 0, 0], [4, 17, 0], [-3, 5, 18]], dtype=float)
ORIGIN = np.array([-3, 1, 20])


def noble_gases(atoms, steps=0, **changes):
    return argon(steps=steps, **{"units": "metal", "atoms": atoms, "species": None, "potential": POTENTIAL,
                                 "temperature": None, "timestep": TIMESTEP, "precision": "double"} | changes)


@pytest.fixture(scope="module")
def ase():
    pytest.importorskip("ase.io", reason="needs ASE (Debian: python3-ase)")
    return pytest.importorskip("ase")


@pytest.fixture(scope="module")
def mdanalysis():
    return pytest.importorskip("MDAnalysis", reason="needs MDAnalysis (Debian: python3-mdanalysis)")


@pytest.fixture(scope="module")
def runs(module_steadmd):
    """One motion, in each format with and without the optional columns.

    The cell is tilted and away from the origin, the ids have gaps, and atoms cross the faces.
    """
    sites = (np.indices((4, 4, 4)).reshape(3, -1).T + 0.05) / 4 @ CELL + ORIGIN
    lines = [f"{'Ar' if i % 3 else 'Ne'} {x} {y} {z} {1000 - 7 * i}\n" for i, (x, y, z) in enumerate(sites)]
    module_steadmd.write(f'64\nLattice="{" ".join(map(str, CELL.flat))}" Origin="-3 1 20" '
                         "Properties=species:S:1:pos:R:3:id:I:1\n" + "".join(lines), "start.xyz")
    contents = {"xyz": [], "xyz+": EVERYTHING, "dump": [], "dump+": EVERYTHING, "dcd": [], "dcd+": ["unwrapped"]}
    return {name: module_steadmd.run(noble_gases(
        {"file": "start.xyz", "species": ["Ar", "Ne"]}, STEPS, temperature=3000,
        output={"trajectory": {"every": EVERY, "format": name.strip("+")} | ({"include": more} if more else {})}),
        "--tasks", 2) for name, more in contents.items()}


def frames_like(runs, name):
    """The frames that a trajectory must hold: wrapped, or with every column."""
    frames = runs["xyz+" if "+" in name else "xyz"].trajectory
    assert len(frames) == STEPS // EVERY + 1
    return frames


def same(values, expected, error=1e-7):
    return np.shape(values) == np.shape(expected) and np.allclose(values, expected, rtol=0, atol=error)


def test_every_column_of_a_frame_is_what_lammps_computes(runs, lammps):
    columns = "id xu yu zu vx vy vz fx fy fz c_energy c_stress[*]"
    lammps.run(f"""
        units metal
        read_data {runs["xyz+"] / "final.data"}
        {LAMMPS_PAIRS}
        compute energy all pe/atom
        compute stress all stress/atom NULL
        dump all all custom 1 wanted.dump {columns}
        dump_modify all sort id format float %.17g
        run 0""")
    wanted = np.loadtxt(lammps.folder / "wanted.dump", skiprows=9)
    last, dumped = frames_like(runs, "xyz+")[-1], np.loadtxt((runs["dump+"] / "trajectory.dump").read_text().
                                                             splitlines()[-64:], usecols=[0, *range(2, 18)])
    written = np.column_stack([last[name] for name in ("id", "pos", "vel", "forces", "energies", "atom_stress")])
    assert np.array_equal(written, dumped)
    for part in np.split(np.arange(17), [1, 4, 7, 10, 11]):
        assert relative_rms(written[:, part], wanted[:, part]) < 1e-8, columns.split()[min(part[0], 11)]
    assert np.sum(np.abs(last["pos"] - runs["xyz+"].final["pos"]).max(axis=1) > 10) > 5, "too few atoms crossed a face"


@pytest.mark.parametrize("name", ["xyz", "xyz+", "dump", "dump+"])
def test_ase_reads_a_trajectory(runs, ase, name):
    kind = name.strip("+")
    read = ase.io.read(runs[name] / f"trajectory.{kind}", ":", "extxyz" if kind == "xyz" else "lammps-dump-text")
    for atoms, frame in zip(read, frames_like(runs, name), strict=True):
        assert atoms.get_chemical_symbols() == list(frame["species"]) and atoms.pbc.all()
        assert same(atoms.cell, CELL) and same(atoms.positions, frame["pos"])
        if "+" in name:
            assert same(atoms.get_forces(), frame["forces"])
        if name == "xyz+":
            assert same(atoms.arrays["vel"], frame["vel"]) and same(atoms.arrays["atom_stress"], frame["atom_stress"])
        if name == "dump+":
            assert same(atoms.get_velocities() * 1000 * ase.units.fs, frame["vel"], 1e-5)


def test_ase_reads_the_final_files(runs, ase):
    run = runs["xyz"]
    atoms = ase.io.read(run / "final.xyz")
    assert np.array_equal(atoms.positions, run.final["pos"]) and np.array_equal(atoms.get_forces(), run.final["forces"])
    assert (atoms.info["step"], atoms.info["units"]) == (STEPS, "metal")
    atoms = ase.io.read(run / "final.data", format="lammps-data", style="atomic")
    assert same(atoms.cell, CELL) and np.array_equal(atoms.arrays["id"], run.final["id"])
    assert same(atoms.get_velocities() * 1000 * ase.units.fs, run.final["vel"], 1e-5)
    cells_apart = (atoms.positions - run.final["pos"]) @ np.linalg.inv(CELL)  # some versions unwrap
    assert same(cells_apart, cells_apart.round())


@pytest.mark.parametrize("name", ["dump", "dump+"])
def test_lammps_replays_a_dump_to_the_same_energies(runs, lammps, name):
    table = lammps.thermo(f"""
        units metal
        read_data {runs[name] / "final.data"}
        {LAMMPS_PAIRS}
        thermo_style custom step pe ke
        thermo_modify format float %.17g
        thermo {EVERY}
        rerun {runs[name] / "trajectory.dump"} dump x y z {"vx vy vz wrapped no" if "+" in name else ""} box yes""")
    assert list(table["Step"]) == list(range(0, STEPS + 1, EVERY))
    thermo = runs[name].thermo
    assert table["PotEng"][[0, -1]] == pytest.approx(thermo["potential_energy"][[0, -1]], abs=1e-6)
    assert "+" not in name or table["KinEng"][[0, -1]] == pytest.approx(thermo["kinetic_energy"][[0, -1]])


@pytest.mark.parametrize("name", ["xyz", "dump", "dump+", "dcd", "dcd+"])
def test_mdanalysis_reads_a_trajectory(runs, mdanalysis, name):
    kind = name.strip("+")
    universe = mdanalysis.Universe(runs[name] / "final.data", runs[name] / f"trajectory.{kind}",
                                   atom_style="id type x y z", format={"dump": "LAMMPSDUMP"}.get(kind, kind))
    frames = frames_like(runs, name)
    assert np.array_equal(universe.atoms.ids, frames[0]["id"])
    assert np.array_equal(universe.atoms.masses > 30, frames[0]["species"] == "Ar")
    for step, frame in zip(universe.trajectory, frames, strict=True):
        # It moves a dump's atoms with the corner of the box.
        assert same(step.positions, frame["pos"] - (ORIGIN if kind == "dump" else 0), 1e-5)
        assert kind == "xyz" or same(step.triclinic_dimensions, CELL, 1e-4)
        if kind == "dcd":
            assert step.time == pytest.approx(float(frame.info["time"]), abs=1e-6)
        if name == "dump+":
            assert same(step.velocities, frame["vel"], 1e-5) and same(step.forces, frame["forces"], 1e-5)


STEEP = """2
Lattice="1.3 0 0 1.1 1.3 0 -0.9 0.8 1.3" Properties=species:S:1:pos:R:3
Ar 0 0 0
Ar 0.75 1.05 0.65
"""
AWKWARD = {
    "steep tilt": (argon(atoms={"file": "steep.xyz", "replicate": 4}), "", "p p p"),
    "open": (argon(cells=3, boundary="open", temperature=4), "", "f f f"),
    "flat": (argon(dimensions=2, boundary=["wall", "periodic"],
                   atoms={"lattice": "hex", "cells": 5, "density": 0.8, "species": "Ar"}), "dimension 2", "f p p"),
    "hard spheres": (argon(potential={"type": "hard-spheres"}, species=None,
                           atoms={"lattice": "fcc", "cells": 4, "packing": 0.3, "species": "A"}), "", "p p p"),
}


@pytest.mark.parametrize("job, dimension, boundary", AWKWARD.values(), ids=AWKWARD)
def test_lammps_and_ase_find_every_atom_in_an_awkward_box(steadmd, lammps, ase, job, dimension, boundary):
    steadmd.write(STEEP, "steep.xyz")
    run = steadmd.run(job | {"output": {"trajectory": {"every": 100, "format": "dump"}}}, "--tasks", 1)
    write = "write_dump all custom {} x y z modify sort id format float %.17g"
    lammps.run(f"""
        {dimension}
        boundary {boundary}
        read_data {run / "final.data"}
        {write.format("from.data")}
        read_dump {run / "trajectory.dump"} 100 x y {"" if dimension else "z"} purge yes replace no add keep
        {write.format("from.dump")}""")
    for positions in (*(np.loadtxt(lammps.folder / name, skiprows=9) for name in ("from.data", "from.dump")),
                      ase.io.read(run / "trajectory.dump", format="lammps-dump-text").positions,
                      ase.io.read(run / "final.data", format="lammps-data", style="atomic").positions):
        cells_apart = (positions - run.final["pos"]) @ np.linalg.inv(run.final.cell)
        assert same(cells_apart, cells_apart.round() * [word == "p" for word in boundary.split()])


@pytest.mark.parametrize("source", ["xyz/final.xyz", "xyz/final.data", "xyz+/trajectory.xyz", "dump+/trajectory.dump"])
def test_a_run_starts_from_the_gzipped_files_of_another(steadmd, runs, source):
    name, file = source.split("/")
    (steadmd.folder / "start.gz").write_bytes(gzip.compress((runs[name] / file).read_bytes()))
    got, wanted = steadmd.run(noble_gases({"file": "start.gz", "frame": "last"})).final, runs[name].final
    assert np.array_equal(got["id"], wanted["id"]) and np.array_equal(got["species"], wanted["species"])
    for column in ("pos", "vel", "forces"):
        assert same(got[column], wanted[column], 0 if "final" in file else 1e-7), column


@pytest.mark.parametrize("command", [
    "write_data start",
    "write_dump all custom start id type xu yu zu vx vy vz modify format float %.17g",
    "write_dump all custom start type vz vy vx xsu ysu zsu id modify format float %.17g",
    "write_dump all custom start id element xs ys zs ix iy iz vx vy vz modify element Ar Ne format float %.17g",
])
def test_a_run_starts_from_what_lammps_writes(steadmd, runs, lammps, command):
    lammps.run(f"units metal\nread_data {runs['xyz'] / 'final.data'}\n{LAMMPS_PAIRS}\n{command}")
    job = noble_gases({"file": "start", "species": ["Ar", "Ne"]},
                      output={"trajectory": {"every": 1, "include": EVERYTHING}})
    (got,), wanted = steadmd.run(job).trajectory, frames_like(runs, "xyz+")[-1]
    for column in ("id", "pos", "vel", "forces"):
        assert same(got[column], wanted[column]), column


def test_a_run_starts_from_what_ase_writes_with_its_momenta(steadmd, runs, ase):
    atoms = ase.io.read(runs["xyz"] / "final.xyz")
    atoms = ase.Atoms(atoms.symbols, atoms.positions, cell=atoms.cell, pbc=True,
                      velocities=atoms.arrays["vel"] / (1000 * ase.units.fs))
    atoms.rotate(40, (1, 2, 3), rotate_cell=True)
    ase.io.write(steadmd.folder / "start.xyz", atoms)
    got, wanted = steadmd.run(noble_gases({"file": "start.xyz"})).thermo, runs["xyz"].thermo
    for column in ("potential_energy", "kinetic_energy", "volume"):
        assert got[column][0] == pytest.approx(wanted[column][-1], rel=1e-4), column


REFUSED = {"ase-slab.xyz": "charge", "ase-full.data": "charge", "lammps-full.data": "charge",
           "topotools-methane.data": "32 bonds"}
NAMED_TYPES = {"atomsk-sic.data": ["Si", "C"], "lammps-labels.data": ["Si", "C"], "ovito-primitive.data": ["C"]}


@pytest.mark.parametrize("kind", ["extxyz", "lammps-data"])
def test_the_files_of_other_programs_run(steadmd, shared, kind):
    folder = shared / "reference" / kind
    with open(folder / "expected.csv") as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == len(list(folder.iterdir())) - 1
    for row in rows:
        counts = {name: int(count) for name, count in (word.split(":") for word in row["species_counts"].split())}
        atoms = {"file": folder / row["file"], "frame": "first"}
        if kind == "lammps-data":
            counts = dict(zip(NAMED_TYPES.get(row["file"], [f"T{number}" for number in counts]), counts.values()))
            atoms["species"] = list(counts)
        units = "lj" if row["file"] == "lammps-wca.data" else "metal"
        pairs = {f"{name}-{name}": {"epsilon": 0.01, "sigma": 0.5} for name in counts}
        job = noble_gases(atoms, units=units, temperature=0, potential={"type": "lj", "cutoff": 2, "pairs": pairs})
        if kind == "lammps-data" and "Masses" not in atoms["file"].read_text():
            job["species"] = {name: {"mass": 1} for name in counts}
        run = steadmd.run(job, "--tasks", 1, expect=2 if row["file"] in REFUSED else 0)
        if row["file"] in REFUSED:
            assert REFUSED[row["file"]] in run.stderr
            continue
        assert collections.Counter(run.final["species"]) == counts, row
        assert run.final.info["pbc"].replace(" ", "") == row.get("pbc", "TTT"), row
        assert not row["volume"] or run.thermo["volume"][0] == pytest.approx(float(row["volume"]), rel=1e-9), row
