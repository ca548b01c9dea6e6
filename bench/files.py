"""Reading and writing a million atoms, and the commands that only read."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from pathlib import Path

from . import lammps
from .case import Case
from .process import BenchError, Command, call
from .row import SECONDS, Reading, Row, Trial
from .sitting import Bench
from .systems import LJ, LJ_MILLION

FRAMES = 10
# Hot, so that the numbers have all their digits.
STATE = LJ_MILLION.staged(steps=20).writing(trajectory={"every": 20, "format": "dump"})


def state(bench: Bench) -> Path:
    return bench.run_once(bench.fit(STATE))


def command(words: Callable[[Bench], Command]) -> Trial:
    return lambda bench: Reading("steadmd", call([bench.steadmd, *words(bench)], bench.scratch).seconds)


def read(name: str, **keys: object) -> Trial:
    """`check` reads the file and validates every atom."""
    def words(bench: Bench) -> Command:
        job = {key: value for key, value in LJ.job.items() if key != "temperature"}
        path = bench.empty_folder() / "job.yaml"
        path.write_text(json.dumps(job | {"atoms": {"file": str(state(bench) / name)} | keys}))
        return ["check", path]
    return command(words)


def lammps_deck(deck: str) -> Trial:
    return lambda bench: Reading("LAMMPS", lammps.run_deck(bench, deck.format(state(bench))).seconds)


def framed(bench: Bench, kind: str) -> Case:
    return bench.fit(LJ_MILLION.staged(steps=FRAMES - 1).writing(trajectory={"every": 1, "format": kind}))


def frame(kind: str) -> Trial:
    """The master writes beside the step loop, so this is from the file's birth to its last change, less the same
    steps without frames. The faster of two such runs is taken off, so that noise counts against steadmd."""
    def take(bench: Bench) -> Reading:
        case = framed(bench, kind)
        steps_seconds = min(bench.run(case.but(output=LJ_MILLION.job["output"]), 1, False).loop_seconds
                            for _ in range(2))
        folder = bench.empty_folder()
        call(bench.run_command(case, folder, ["--tasks", 1]), folder)
        born, changed = map(float, call(["stat", "-c", "%.9W %.9Y", f"job.out/trajectory.{kind}"], folder,
                                        variables={"LC_ALL": "C"}).output.split())
        if born == 0:
            raise BenchError("this file system does not record when a file was made; set TMPDIR")
        return Reading("steadmd", (changed - born - steps_seconds) / case.steps)
    return take


def lammps_frame(kind: str) -> Trial:
    """By its own timer of output."""
    def take(bench: Bench) -> Reading:
        outcome = lammps.run(bench, framed(bench, kind), 1, False)
        return Reading("LAMMPS", outcome.output_seconds / outcome.steps)
    return take


def disk_floor(bench: Bench, size: int) -> Reading:
    data = os.urandom(size)
    with (bench.empty_folder() / "floor").open("wb") as file:
        start = time.monotonic()
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        return Reading("write and sync", time.monotonic() - start)


def rows() -> list[Row]:
    read_data = lammps_deck("read_data {}/final.data")
    read_dump = lammps_deck("region box block 0 1 0 1 0 1\ncreate_box 1 box\n"
                            "read_dump {}/trajectory.dump 0 x y z box yes add keep")
    long_run = LJ.sized(4, 100_000).writing(thermo={"every": 1})
    return [
        Row("read-1M-data", SECONDS, read("final.data", species=["Ar"]), [read_data], 2),
        Row("read-1M-xyz", SECONDS, read("final.xyz"), [read_data], 2),  # LAMMPS cannot read extended XYZ
        Row("read-1M-dump", SECONDS, read("trajectory.dump", species=["Ar"], frame="first"), [read_dump], 2),
        *(Row(f"write-1M-{kind}", SECONDS, frame(kind), [lammps_frame(kind)], 2) for kind in ("xyz", "dump", "dcd")),
        Row("check-1M", SECONDS, command(lambda bench: ["check", state(bench).parent / "job.yaml"])),
        Row("status-1M", SECONDS, command(lambda bench: ["status", state(bench)])),
        Row("report-1M", SECONDS, command(lambda bench: ["report", state(bench)])),
        Row("report-100k-rows", SECONDS, command(lambda bench: ["report", bench.run_once(bench.fit(long_run))])),
    ]
