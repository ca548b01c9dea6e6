"""A case is a run file. The peers' decks are translated from it, and they start from the same atoms."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field, replace
from typing import Any

Job = dict[str, Any]


@dataclass(frozen=True)
class Case:
    job: Job
    prepare: list[Job] = field(default_factory=list)  # untimed stages that lead to the start
    files: dict[str, str] = field(default_factory=dict)  # the text of each that the run file names
    # The peers' lists. Unless `unchecked`, LAMMPS rebuilds when it must, and GROMACS sizes its own buffer.
    skin: float = 0.3
    lists_every: int = 30
    unchecked: bool = False

    def but(self, **changes: Any) -> Case:
        """With other top-level keys in the run file."""
        return replace(self, job=self.job | changes)

    def staged(self, **stage: Any) -> Case:
        """With other keys in its one stage."""
        (old,) = self.job["stages"]
        return self.but(stages=[old | stage])

    def writing(self, **output: Job) -> Case:
        return self.but(output=self.job["output"] | output)

    def sized(self, cells: int, steps: int) -> Case:
        return self.but(atoms=self.job["atoms"] | {"cells": [cells] * self.dimensions}).staged(steps=steps)

    @property
    def dimensions(self) -> int:
        return int(self.job.get("dimensions", 3))

    @property
    def steps(self) -> int:
        return sum(int(stage.get("steps", 0)) for stage in self.job["stages"])

    @property
    def warm_up(self) -> int:
        """The first steps, which a peer's loop timer leaves out. steadmd's counts them all."""
        return self.steps // 10

    def lj_pairs(self, names: list[str]) -> dict[tuple[int, int], Job]:
        """epsilon, sigma and cutoff for each pair of species, by their places in `names`."""
        potential = self.job["potential"]
        given = potential["pairs"]
        pairs = {}
        for (i, a), (j, b) in itertools.combinations_with_replacement(enumerate(names), 2):
            first, second = given[f"{a}-{a}"], given[f"{b}-{b}"]
            mixed = {"epsilon": (first["epsilon"] * second["epsilon"]) ** 0.5,
                     "sigma": (first["sigma"] + second["sigma"]) / 2}
            pairs[i, j] = {"cutoff": potential.get("cutoff")} | given.get(f"{a}-{b}", given.get(f"{b}-{a}", mixed))
        return pairs


@dataclass(frozen=True)
class Outcome:
    """What one program did with a case."""

    who: str
    atoms: int
    steps: int  # within the loop timer
    loop_seconds: float
    seconds: float  # from start to exit
    first_energy: float  # potential, for each atom
    memory: int = 0
    master_memory: int = 0
    collisions: int = 0
    output_seconds: float = 0  # of the loop, in LAMMPS
    summary: Job = field(default_factory=dict)  # steadmd's summary.json


def temperatures(stage: Job) -> tuple[float, float]:
    value = stage["temperature"]
    return (value[0], value[1]) if isinstance(value, list) else (value, value)
