"""The systems that the tables time. Their steps take a peer a few seconds."""

from __future__ import annotations

from dataclasses import replace

from .case import Case, Job

THERMO = {"thermo": {"every": 100}}
UNIT_PAIR = {"epsilon": 1.0, "sigma": 1.0}


def nve(steps: int) -> list[Job]:
    return [{"type": "nve", "steps": steps}]


def hold(temperature: float, steps: int) -> Job:
    return {"type": "nvt", "steps": steps, "temperature": temperature}


def lennard_jones(steps: int, cells: int = 15, density: float = 0.8442, temperature: float = 1.44,
                  cutoff: float = 2.5, pairs: Job | None = None, **atoms: object) -> Case:
    pairs = pairs or {"Ar-Ar": UNIT_PAIR}
    return Case({
        "units": "lj", "seed": 11, "temperature": temperature, "timestep": 0.005,
        "atoms": {"lattice": "fcc", "cells": [cells] * 3, "density": density, "species": "Ar"} | atoms,
        "species": {pair.split("-")[0]: {"mass": 1.0} for pair in pairs},
        "potential": {"type": "lj", "cutoff": cutoff, "shift": True, "pairs": pairs},
        "stages": nve(steps), "output": THERMO,
    })


def crystal(kind: str, file: str, element: str, steps: int, skin: float, lists_every: int) -> Case:
    """32,768 silicon atoms at 1000 K, or 32,000 of copper at 1600 K."""
    silicon = element == "Si"
    return Case({
        "units": "metal", "seed": 11, "temperature": 1000 if silicon else 1600,
        "timestep": 0.001 if silicon else 0.005,
        "atoms": {"lattice": "diamond" if silicon else "fcc", "cells": [16 if silicon else 20] * 3,
                  "constant": 5.431 if silicon else 3.615, "species": element},
        "potential": {"type": kind, "file": file}, "stages": nve(steps), "output": THERMO,
    }, skin=skin, lists_every=lists_every, unchecked=True)


def hard_spheres(cells: int, packing: float, steps: int) -> Case:
    return Case({
        "units": "lj", "seed": 11, "temperature": 1, "timestep": 0.1,
        "atoms": {"lattice": "fcc", "cells": [cells] * 3, "packing": packing, "species": "A"},
        "species": {"A": {"mass": 1, "diameter": 1}}, "potential": {"type": "hard-spheres"},
        "stages": nve(steps), "output": THERMO,
    })


# The peers' list settings are the fastest found. Unchecked lists may miss pairs, which favours the peer.
LJ = replace(lennard_jones(4000), lists_every=20, unchecked=True)
LJ_500 = LJ.sized(5, 50_000)
LJ_MILLION = LJ.sized(63, 100)
LJ_TEN_MILLION = LJ.sized(136, 30)

MANY_BODY = {
    "tersoff": crystal("tersoff", "Si.tersoff", "Si", 200, skin=0.8, lists_every=50),
    "sw": crystal("sw", "Si.sw", "Si", 200, skin=0.6, lists_every=50),
    "eam": crystal("eam", "Cu_u3.eam", "Cu", 200, skin=0.75, lists_every=50),
    "eam-alloy": crystal("eam", "Cu_mishin1.eam.alloy", "Cu", 200, skin=0.7, lists_every=100),
}
MILLION_CELLS = {"diamond": 50, "fcc": 63}


def melt(case: Case) -> Case:
    silicon = case.job["atoms"]["species"] == "Si"
    prepare = [hold(6000, 1500), hold(3500, 500)] if silicon else [hold(4000, 600), hold(2000, 400)]
    return replace(case.staged(steps=100), prepare=prepare, skin=1.0, unchecked=False)


def alloy(case: Case, file: str, constant: float, species: list[str] | Job) -> Case:
    return replace(case.but(potential=case.job["potential"] | {"file": file},
                            atoms=case.job["atoms"] | {"constant": constant, "species": species}), unchecked=False)


ALLOYS = {
    "tersoff": alloy(MANY_BODY["tersoff"], "SiC.tersoff", 4.32, ["Si", "C"]),
    "sw": alloy(MANY_BODY["sw"], "GaN.sw", 4.5, ["Ga", "N"]),
    "eam-alloy": alloy(MANY_BODY["eam-alloy"], "CuNi.eam.alloy", 3.57, {"Cu": 0.5, "Ni": 0.5}),
}


def surface(case: Case) -> Case:
    edge = case.job["atoms"]["cells"][0]
    atoms = case.job["atoms"] | {"cells": [2 * edge, 2 * edge, edge // 4]}
    return case.but(atoms=atoms, boundary=["periodic", "periodic", "open"])


def cut_out(cells: list[int], vacuum: Job, shape: Job | None = None) -> Case:
    """Cool liquid with a surface, in a periodic box that is mostly empty."""
    case = lennard_jones(1000, density=0.85, temperature=1, vacuum=vacuum, edit=[{"keep": shape}] if shape else [])
    return replace(case.but(atoms=case.job["atoms"] | {"cells": cells}), prepare=[hold(0.9, 600), hold(0.65, 400)])


def tilted(case: Case) -> Case:
    """fcc from its primitive cell, whose angles are all 60 degrees."""
    edge = (4 / case.job["atoms"]["density"]) ** (1 / 3) / 2**0.5
    cell = [edge * part for part in (1, 0, 0, 0.5, 3**0.5 / 2, 0, 0.5, 3**0.5 / 6, (2 / 3) ** 0.5)]
    text = f'1\nLattice="{" ".join(map(str, cell))}" Properties=species:S:1:pos:R:3\nAr 0 0 0\n'
    return replace(case.but(atoms={"file": "cell.xyz", "replicate": [27, 27, 27]}), files={"cell.xyz": text})


KOB_ANDERSEN = {"A-A": UNIT_PAIR, "A-B": {"epsilon": 1.5, "sigma": 0.8}, "B-B": {"epsilon": 0.5, "sigma": 0.88}}
FIVE = {f"{name}-{name}": {"epsilon": 0.8 + at / 10, "sigma": 1.04 - at / 50} for at, name in enumerate("ABCDE")}
LIQUID = replace(lennard_jones(1000, cells=17, density=0.8), prepare=[hold(2, 600), hold(0.9, 400)])
DROPLET = cut_out([26, 26, 26], {"x": 100, "y": 100, "z": 100}, {"sphere": {"radius": 20}})
# Those in a periodic box in three dimensions, which GROMACS can run too.
SHAPES = {
    "gas": replace(lennard_jones(3000, density=0.02), prepare=[hold(1.5, 2000)], skin=1.5, lists_every=50),
    "liquid": LIQUID,
    "glass": replace(lennard_jones(1000, cells=14, density=1.2, pairs=KOB_ANDERSEN, species={"A": 0.8, "B": 0.2}),
                     prepare=[hold(3, 1500), hold(0.3, 1000)], lists_every=50),
    "droplet": DROPLET.staged(steps=500),
    "slab": cut_out([22, 22, 9], {"z": 60}),
    "wire": cut_out([12, 12, 50], {"x": 40, "y": 40}, {"cylinder": {"axis": "z", "radius": 9}}),
    "triclinic": tilted(lennard_jones(1000)),
    "cutoff-1.12": replace(lennard_jones(3000, cells=16, cutoff=2 ** (1 / 6)), skin=0.4, lists_every=20),
    "cutoff-5": replace(lennard_jones(300, cells=14, cutoff=5), skin=0.4),
    "five-species": lennard_jones(1000, cells=16, pairs=FIVE, species=dict.fromkeys("ABCDE", 0.2)),
    "hot": replace(lennard_jones(1000, cells=16, temperature=20).but(timestep=0.003), skin=0.5, lists_every=10),
}
FLAT = lennard_jones(2000, lattice="hex", density=0.7).but(dimensions=2).sized(90, 2000)
