"""What happens to a live run: faults, a migration, a stop and a resume."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from . import lammps
from .case import Case
from .files import disk_floor, state
from .process import BenchError, Command, Process, last_match, started
from .row import MEMORY, SECONDS, Quantity, Reading, Row, Trial, steadmd, trial
from .sitting import Bench
from .systems import LJ, LJ_MILLION

T = TypeVar("T")
ENDLESS = 10**9
PATIENCE_SECONDS = 120
STOPPED = 75
FIRST_REPLICA_SECONDS = 5  # of a million atoms, at the earliest

STEPS = Quantity("steps/s", lambda run: run.steps / run.loop_seconds, more_is_better=True)
PROTECTION = Quantity("% of the time", lambda run: 100 * float(
    run.summary["replica_seconds"] + run.summary["checkpoint_seconds"]) / float(run.summary["task_seconds"]))
FREEZE = Quantity("ns an atom", lambda run: 1e9 * float(run.summary["replica_freeze_seconds_per_atom"]))


@dataclass
class Live:
    bench: Bench
    process: Process
    out: Path

    def ask(self, command: str, *words: str) -> Process:
        with started([self.bench.steadmd, command, self.out, *words], self.out.parent, 2, log="reply.txt") as asked:
            return asked.finish()

    def wait_for(self, find: Callable[[], T | None]) -> T:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (found := find()) is None:
            if self.process.popen.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"the run did not get that far:\n{self.process.output[-1000:]}")
            time.sleep(0.01)
        return found

    def events(self, kind: str) -> list[dict[str, Any]]:
        log = self.out / "events.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    def event(self, kind: str) -> dict[str, Any]:
        return self.wait_for(lambda: next(iter(self.events(kind)), None))

    def status_at(self, step: int) -> dict[str, Any]:
        def reached() -> dict[str, Any] | None:
            status: dict[str, Any] = json.loads(self.ask("status", "--json").output)
            return status if status["state"] == "running" and status["step"] >= step else None
        self.event("started")
        return self.wait_for(reached)

    def stop(self) -> float:
        """Returns the time from SIGTERM until the checkpoint was on disk."""
        start = time.time()
        self.process.popen.terminate()
        self.process.finish(STOPPED)
        return float(self.events("checkpoint")[-1]["time"]) - start


@contextlib.contextmanager
def live(bench: Bench, case: Case, hosts: int, folder: Path | None = None,
         options: Command | None = None) -> Iterator[Live]:
    folder = folder or bench.empty_folder()
    if options is None:
        options = ["--tasks", hosts, "--balance", "off"]
    options = ["--local-hosts", hosts, *options]
    with started(bench.run_command(bench.fit(case).staged(steps=ENDLESS), folder, options), folder, 2) as process:
        yield Live(bench, process, folder / "job.out")


def recovery(case: Case, hosts: int, fault: str, step: int) -> Trial:
    """From the command that causes the fault until every task steps again."""
    def take(bench: Bench) -> Reading:
        with live(bench, case, hosts) as run:
            run.status_at(step)
            start = time.time()
            run.ask("inject", fault)
            return Reading("steadmd", run.event("recovered")["time"] - start)
    return take


def migration(case: Case, hosts: int, step: int) -> Trial:
    def take(bench: Bench) -> Reading:
        with live(bench, case, hosts) as run:
            task = next(task for task in run.status_at(step)["tasks"] if task["host"] != "host0")
            run.ask("migrate", str(task["id"]), "host0")
            return Reading("steadmd", run.event("migrated")["freeze_seconds"])
    return take


def checkpoint(bench: Bench) -> Reading:
    with live(bench, LJ_MILLION, 2) as run:
        run.status_at(10)
        return Reading("steadmd", run.stop())


def checkpoint_floor(bench: Bench) -> Reading:
    return disk_floor(bench, max(path.stat().st_size for path in (state(bench) / "checkpoints").iterdir()))


def resume(bench: Bench) -> Reading:
    """From the start until it steps."""
    with live(bench, LJ_MILLION, 2) as first:
        first.status_at(10)
        first.stop()
    with live(bench, LJ_MILLION, 2, first.out.parent) as second:
        second.event("resumed")
        second.status_at(0)
        return Reading("steadmd", time.monotonic() - second.process.started)


def lammps_restart(bench: Bench) -> tuple[Path, float]:
    """Writes a restart file, which LAMMPS does not sync, and returns it with the time that took."""
    case = bench.fit(LJ_MILLION)
    start, file = bench.start(case), bench.kept_folder("restart") / "restart"
    clock = "shell date +%s.%N"
    deck = [*lammps.setup_commands(case, start, f"read_data {start.folder}/final.data"), "run 0", clock,
            f"write_restart {file}", clock]
    screen = lammps.run_deck(bench, "\n".join(deck), cores=2).output
    before, after = (float(line) for line in screen.splitlines() if re.fullmatch(r"\d{10}\.\d{9}", line))
    return file, after - before


def lammps_resume(bench: Bench) -> Reading:
    return Reading("LAMMPS", lammps.run_deck(bench, f"read_restart {lammps_restart(bench)[0]}\nrun 0", cores=2).seconds)


def speed_under_kills(interval: float) -> Trial:
    """Over five intervals, each of which begins with SIGKILL for another worker unless `interval` is 0."""
    def take(bench: Bench) -> Reading:
        with live(bench, LJ, 4) as run:
            first = run.status_at(1000)["step"]
            start = time.monotonic()
            for turn in range(5 if interval else 2):
                if interval:
                    os.kill(run.status_at(0)["tasks"][turn % 4]["pid"], signal.SIGKILL)
                time.sleep(max(0, start + (turn + 1) * (interval or 2) - time.monotonic()))
            steps = run.status_at(0)["step"] - first
            return Reading("steadmd, calm", steps / (time.monotonic() - start))
    return take


def replica_memory(bench: Bench) -> Reading:
    """How far the workers' peak rises from just before their first replica to their third."""
    def kilobytes(status: dict[str, Any], field: str) -> int:
        return sum(int(last_match(rf"^{field}:\s*(\d+)", Path(f"/proc/{task['pid']}/status").read_text()))
                   for task in status["tasks"])

    with live(bench, LJ_MILLION, 2) as run:
        seen: set[int] = set()
        before = 0
        while len(seen) < 3:
            status = run.status_at(1)
            if status["replica_step"] >= 0:
                seen.add(status["replica_step"])
            elif status["elapsed_seconds"] < FIRST_REPLICA_SECONDS or not before:
                before = kilobytes(status, "VmRSS")
            time.sleep(0.2)
        return Reading("steadmd", 1024 * (kilobytes(status, "VmHWM") - before) / status["atoms"])


def fault_rows() -> list[Row]:
    """All on two cores."""
    def on_two_hosts(name: str, case: Case, quantity: Quantity, bar: float) -> Row:
        return Row(name, quantity, trial(steadmd("--local-hosts", 2), case, quantity, 2), value_bar=bar, once=True)

    return [
        Row("task-killed", SECONDS, recovery(LJ, 4, "kill-task:1", 1000), value_bar=0.25),
        Row("host-killed", SECONDS, recovery(LJ, 4, "kill-host:host2", 1000), value_bar=0.5),
        Row("host-frozen", SECONDS, recovery(LJ, 4, "freeze-host:host2", 1000), value_bar=2.5),
        Row("migration", SECONDS, migration(LJ, 4, 1000), value_bar=0.05),
        Row("task-killed-every-2-s", STEPS, speed_under_kills(2), [speed_under_kills(0)], 0.6, once=True),
        on_two_hosts("protection", LJ.staged(steps=15_000), PROTECTION, 2),
        on_two_hosts("protection-1M", LJ_MILLION.staged(steps=600), PROTECTION, 2),
        on_two_hosts("replica-freeze", LJ.staged(steps=15_000), FREEZE, 10),
        Row("replica-memory-1M", MEMORY, replica_memory, value_bar=300, once=True),
    ]


def million_rows() -> list[Row]:
    """All on two cores."""
    return [
        Row("task-killed-1M", SECONDS, recovery(LJ_MILLION, 2, "kill-task:1", 50)),
        Row("migration-1M", SECONDS, migration(LJ_MILLION, 2, 10)),
        Row("checkpoint-1M", SECONDS, checkpoint, [lambda bench: Reading("LAMMPS", lammps_restart(bench)[1])], 2),
        Row("checkpoint-1M-floor", SECONDS, checkpoint, [checkpoint_floor], 1.5, cost=True),
        Row("resume-1M", SECONDS, resume, [lammps_resume], 2),
    ]
