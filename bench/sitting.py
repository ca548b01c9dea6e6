"""One sitting: the program under test, a scratch folder, and the starting states made so far."""

from __future__ import annotations

import csv
import hashlib
import itertools
import json
import math
import os
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from .case import Case, Job, Outcome
from .process import Command, call

TRIAL_CELLS = 20_000


@dataclass(frozen=True)
class Start:
    """A state that steadmd wrote, as final.xyz and final.data in `folder`."""

    folder: Path
    atoms: int
    masses: dict[str, float]  # in the order of the data file's types


def read_start(folder: Path) -> Start:
    with (folder / "final.data").open() as file:
        header = [line.split() for line in itertools.takewhile(lambda line: not line.startswith("Atoms"), file)]
    rows = header[header.index(["Masses"]) + 1:]
    atoms = next(int(words[0]) for words in header if words[1:] == ["atoms"])
    return Start(folder, atoms, {words[-1]: float(words[1]) for words in rows if words})


@dataclass
class Bench:
    steadmd: Path
    scratch: Path
    step_scale: float = 1
    trial: bool = False  # shrinks the large systems
    peers: set[str] = field(default_factory=set)  # each build that has been run, described in full

    def fit(self, case: Case) -> Case:
        """The case as this sitting runs it."""
        def scaled(stages: list[Job]) -> list[Job]:
            return [stage | {"steps": math.ceil(stage["steps"] * self.step_scale)} if "steps" in stage else stage
                    for stage in stages]

        atoms = case.job["atoms"]
        if self.trial and math.prod(atoms.get("cells", [])) > TRIAL_CELLS:
            atoms = atoms | {"cells": [cells // 4 for cells in atoms["cells"]]}
        return replace(case.but(stages=scaled(case.job["stages"]), atoms=atoms), prepare=scaled(case.prepare))

    def empty_folder(self, name: str = "now") -> Path:
        folder = self.scratch / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder

    def kept_folder(self, *key: object) -> Path:
        """The same folder for the same key, for what is made once and used again."""
        folder = self.scratch / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        folder.mkdir(exist_ok=True)
        return folder

    def run_command(self, case: Case, folder: Path, options: Command = ()) -> Command:
        """Writes the run file into `folder`, after running what prepares for it."""
        job = case.job
        if case.prepare:
            job = job | {"atoms": {"file": str(self.start(case).folder / "final.xyz")}}
            del job["temperature"]
        for name, text in (case.files | {"job.yaml": json.dumps(job)}).items():
            (folder / name).write_text(text)
        return [self.steadmd, "run", "job.yaml", "--quiet", *options]

    def run_once(self, case: Case) -> Path:
        """The output folder of an untimed run."""
        folder = self.kept_folder(case.job, case.prepare)
        if not (folder / "job.out" / "final.data").exists():
            call(self.run_command(case, folder), folder, cores=len(os.sched_getaffinity(0)))
        return folder / "job.out"

    def start(self, case: Case) -> Start:
        stages = case.prepare or [{"type": "nve", "steps": 0}]
        return read_start(self.run_once(replace(case.but(stages=stages, output={}), prepare=[])))

    def run(self, case: Case, cores: int, watch_memory: bool, options: Command = ()) -> Outcome:
        folder = self.empty_folder()
        tasks = [] if "--tasks" in options else ["--tasks", str(cores)]
        command = self.run_command(case, folder, [*tasks, *options])
        process = call(command, folder, cores, watch_memory=watch_memory)
        summary = json.loads((folder / "job.out" / "summary.json").read_text())
        with (folder / "job.out" / "thermo.csv").open() as file:
            rows = list(csv.DictReader(file))
        return Outcome(
            who=f"steadmd {summary['simd']}", atoms=summary["atoms"], steps=summary["steps"],
            loop_seconds=summary["loop_seconds"], seconds=process.seconds,
            first_energy=float(rows[0]["potential_energy"]) / summary["atoms"], memory=process.memory,
            master_memory=process.peaks.get(process.popen.pid, 0), collisions=int(rows[-1].get("collisions", 0)),
            summary=summary,
        )
