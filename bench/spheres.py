"""Hard spheres. No packaged program runs them, so $SPHERES_PEER may name a command of the user's own: it is given
a count and a packing, runs that fcc crystal at constant energy, and prints its collisions a second."""

from __future__ import annotations

import os

from .case import Case
from .process import call, last_match, program
from .row import COLLISIONS, MEMORY, Reading, Row, Trial, beside, cost, steadmd, trial, under
from .sitting import Bench
from .systems import hard_spheres

# For each packing: the bar, and the steps that give 4,000 spheres some four million collisions.
PACKINGS = {0.05: (1.5, 12_000), 0.15: (2, 6000), 0.30: (3, 2000), 0.45: (3, 700), 0.55: (3, 600)}


def peer(case: Case) -> Trial:
    def take(bench: Bench) -> Reading:
        atoms = case.job["atoms"]
        command = program("SPHERES_PEER", "")
        done = call([command, 4 * atoms["cells"][0] ** 3, atoms["packing"]], bench.empty_folder())
        return Reading(os.path.basename(command), float(last_match(r"(\S+)\s*\Z", done.output)) / 1e6)
    return take


def staggering() -> list[Row]:
    """Soran and Sevilgen's experiment: a gas between walls, searched by cells alone."""
    def search(count: int, per_cell: int, cells: str) -> Trial:
        case = hard_spheres(0, 0.05, 400_000 // count).but(
            atoms={"random": count, "packing": 0.05, "species": "A"}, boundary="wall",
            potential={"type": "hard-spheres", "cells": cells, "spheres_per_cell": per_cell})
        return trial(steadmd(), case, COLLISIONS, who=f"steadmd, {cells}")

    return [Row(f"staggered-{count}-{per_cell}-a-cell", COLLISIONS, search(count, per_cell, "staggered"),
                [search(count, per_cell, "plain")])
            for count in (1000, 2000, 4000) for per_cell in (1, 2, 4, 8, 16)]


def rows() -> list[Row]:
    table = []
    for packing, (bar, steps) in PACKINGS.items():
        for name, case in (("4k", hard_spheres(10, packing, steps)), ("108k", hard_spheres(30, packing, steps // 20))):
            rivals = [peer(case)] if os.environ.get("SPHERES_PEER") else []
            table.append(Row(f"spheres-{name}-{packing:.2f}", COLLISIONS, trial(steadmd(), case, COLLISIONS), rivals,
                             bar))
    million = hard_spheres(63, 0.45, 12)
    return table + [
        cost("spheres-1M", million, hard_spheres(10, 0.45, 700), "4,000 spheres", 2.5, quantity=COLLISIONS),
        Row("spheres-1M-2-tasks", COLLISIONS, trial(steadmd(), million, COLLISIONS, cores=2),
            [trial(steadmd(), million, COLLISIONS, who="steadmd, 1 task")], 1.4),
        under(beside("spheres-1M-memory", million.staged(steps=3), [], None, quantity=MEMORY), 500),
    ]
