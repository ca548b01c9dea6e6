"""Two hosts, a core each, joined by a link with a delay. wire.py makes them."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from .case import Case
from .process import call, last_match
from .row import Quantity, Reading, Row, Trial
from .sitting import Bench
from .systems import LJ

WIRE = Path(__file__).with_name("wire.py")
STEP_TIME = Quantity("ms a step", lambda run: 1000 * run.loop_seconds / run.steps)


def over_wire(bench: Bench, case: Case, delay: float) -> tuple[float, float]:
    """The milliseconds of a step, and of an empty message's round trip."""
    folder = bench.empty_folder()
    run = bench.run_command(bench.fit(case), folder, ["--hostfile", "hosts", "--tasks", 2, "--balance", "off"])
    done = call(["unshare", "--map-root-user", "--net", "--mount", sys.executable, WIRE, delay, *run], folder, 2)
    summary = json.loads((folder / "job.out" / "summary.json").read_text())
    return 1000 * summary["loop_seconds"] / summary["steps"], float(last_match(r"^round trip (\S+)", done.output))


def step_time(case: Case, delay: float) -> Trial:
    return lambda bench: Reading("steadmd", over_wire(bench, case, delay)[0])


def floor(case: Case, delay: float) -> Trial:
    """Positions go out and forces come back, so a step pays for one round trip."""
    def take(bench: Bench) -> Reading:
        step, round_trip = over_wire(bench, case, 0)
        return Reading("floor", step - round_trip + over_wire(bench, case.staged(steps=1), delay)[1])
    return take


def rows() -> list[Row]:
    cases = {"": LJ.staged(steps=1000), "-250k": LJ.sized(40, 200)}
    return [Row(f"link-{delay:g}-ms{size}", STEP_TIME, step_time(case, delay), [floor(case, delay)], 1.5, cost=True)
            for size, case in cases.items() for delay in (0.1, 1)]
