"""The examples' whole times, beside the same jobs in LAMMPS."""

from __future__ import annotations

from pathlib import Path

import yaml

from . import lammps
from .case import Case, Job
from .row import SECONDS, Row, beside

FOLDER = Path(__file__).resolve().parents[1] / "examples"
# In full, LAMMPS would take most of an hour.
SHARE_OF_STEPS = 1 / 20
SKINS = {"lj": 0.3, "metal": 1.0, "real": 1.0}


def shortened(stage: Job) -> Job:
    if stage["type"] == "minimize":
        return {"steps": 10_000, "force": 1e-4} | stage
    return stage | {"steps": round(stage["steps"] * SHARE_OF_STEPS)}


def rows() -> list[Row]:
    table = []
    for path in sorted(FOLDER.glob("*.yaml")):
        job = yaml.safe_load(path.read_text())
        if job["potential"]["type"] != "hard-spheres":
            case = Case(job | {"stages": [shortened(stage) for stage in job["stages"]]}, skin=SKINS[job["units"]])
            table.append(beside(f"example-{path.stem}", case, [lammps.run], 4, cores=2, quantity=SECONDS))
    return table
