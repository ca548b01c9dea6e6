"""The balancer on real hosts: two local ones, each pinned to a core."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import random
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace

from .case import Case
from .live import STEPS, Live, live
from .process import Command, cores_to_use
from .row import SPEED, Reading, Row, Trial, steadmd, trial
from .sitting import Bench
from .systems import LJ, lennard_jones

SIZES = {"40k": LJ.but(atoms=LJ.job["atoms"] | {"cells": [25, 20, 20]}), "250k": LJ.sized(40, 0)}
SETTLING_SECONDS, WINDOW_SECONDS = 7, 3


@contextlib.contextmanager
def pinned(bench: Bench, case: Case, options: Command) -> Iterator[Live]:
    with live(bench, case, 2, options=options) as run:
        status = run.status_at(1)
        for host, core in zip(status["hosts"], cores_to_use(2)):
            # New workers inherit the daemon's core.
            for pid in [host["daemon_pid"], *(status["tasks"][task]["pid"] for task in host["tasks"])]:
                os.sched_setaffinity(pid, [core])
        yield run


def speed_after(run: Live, settling: float, window: float = WINDOW_SECONDS) -> float:
    time.sleep(settling)
    first, start = run.status_at(0)["step"], time.monotonic()
    time.sleep(window)
    return float(run.status_at(0)["step"] - first) / (time.monotonic() - start)


def busy_loop_rows(size: str) -> list[Row]:
    """Each speed is that from 7 to 10 s after the change. One run gives all three."""
    speeds: dict[str, float] = {}

    def visit(bench: Bench) -> Reading:
        with pinned(bench, SIZES[size], []) as run:
            speeds["full"] = speed_after(run, 3)
            with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as loop:
                try:
                    os.sched_setaffinity(loop.pid, cores_to_use(2)[1:])
                    speeds["beside"] = speed_after(run, SETTLING_SECONDS)
                finally:
                    loop.kill()
            speeds["after"] = speed_after(run, SETTLING_SECONDS)
        return Reading("steadmd", speeds["beside"])

    def after(bench: Bench) -> Reading:
        if not speeds:
            visit(bench)
        return Reading("steadmd", speeds["after"])

    def full(_: Bench) -> Reading:
        return Reading("steadmd, before", speeds["full"])

    return [Row(f"busy-loop-joins-{size}", STEPS, visit, [full], 0.85 * 0.75, once=True),
            Row(f"busy-loop-leaves-{size}", STEPS, after, [full], 0.9, once=True)]


def with_a_slowed_host(balance: str) -> Trial:
    def take(bench: Bench) -> Reading:
        with pinned(bench, SIZES["40k"], ["--tasks", 4, "--balance", balance]) as run:
            run.ask("inject", "slow-host:host1:3")
            speed = speed_after(run, SETTLING_SECONDS if balance == "on" else 1)
            return Reading(f"steadmd, balance {balance}", speed if balance == "off" or run.events("migrated") else 0)
    return take


def with_even_load(balance: str) -> Trial:
    """A run that migrates counts as standing still."""
    def take(bench: Bench) -> Reading:
        with pinned(bench, SIZES["40k"], ["--balance", balance]) as run:
            speed = speed_after(run, 1, 300 * bench.step_scale)
            return Reading(f"steadmd, balance {balance}", 0 if run.events("migrated") else speed)
    return take


def drifting_droplet() -> Case:
    """30,000 atoms in the corner of a box that is 99% empty. They drift by their radius in 20,000 steps."""
    edge, radius, choose = (4 / 0.95) ** (1 / 3) / 2, 19.6, random.Random(1)
    reach, box = math.ceil(radius / edge), radius * (400 * math.pi / 3) ** (1 / 3)
    sites = [[edge * n for n in site] for site in itertools.product(range(-reach, reach + 1), repeat=3)
             if sum(site) % 2 == 0 and edge * math.hypot(*site) <= radius]
    lines = [" ".join(map(str, ["Ar", *(x + radius + 1 for x in site), *(choose.gauss(0.11, 1) for _ in site)]))
             for site in sites]
    text = "\n".join([str(len(sites)), f'Lattice="{box} 0 0 0 {box} 0 0 0 {box}" '
                      "Properties=species:S:1:pos:R:3:velo:R:3", *lines, ""])
    job = lennard_jones(20_000).but(atoms={"file": "droplet.xyz"}).job
    return replace(Case({key: job[key] for key in job if key != "temperature"}), files={"droplet.xyz": text})


def rows() -> list[Row]:
    droplet = drifting_droplet()
    return [
        *busy_loop_rows("40k"), *busy_loop_rows("250k"),
        Row("drifting-droplet", SPEED, trial(steadmd(), droplet, SPEED, cores=2),
            [trial(steadmd(), droplet, SPEED, who="steadmd, 1 task")], 1.7),
        Row("slowed-host", STEPS, with_a_slowed_host("on"), [with_a_slowed_host("off")], 1.4, once=True),
        Row("even-load", STEPS, with_even_load("on"), [with_even_load("off")], 0.99, once=True),
    ]
