"""A row of the table: one figure for steadmd, the same for its rivals, and the bar that it should clear."""

from __future__ import annotations

import functools
import operator
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .case import Case, Outcome
from .process import BenchError, Command
from .sitting import Bench


@dataclass(frozen=True)
class Reading:
    who: str
    value: float
    outcome: Outcome | None = None


Trial = Callable[[Bench], Reading]
Program = Callable[[Bench, Case, int, bool], Outcome]


@dataclass(frozen=True)
class Quantity:
    unit: str
    of: Callable[[Outcome], float]
    more_is_better: bool = False
    is_memory: bool = False


SPEED = Quantity("M atom-steps/s", lambda run: run.atoms * run.steps / run.loop_seconds / 1e6, more_is_better=True)
COLLISIONS = Quantity("M collisions/s", lambda run: run.collisions / run.loop_seconds / 1e6, more_is_better=True)
SECONDS = Quantity("s", lambda run: run.seconds)
LOOP_SECONDS = Quantity("s", lambda run: run.loop_seconds)
MEMORY = Quantity("bytes/atom", lambda run: run.memory / run.atoms, is_memory=True)
MASTER_MEMORY = Quantity("bytes/atom", lambda run: run.master_memory / run.atoms, is_memory=True)
MEGABYTES = Quantity("MB", lambda run: run.memory / 1e6, is_memory=True)


@dataclass(frozen=True)
class Row:
    """The ratio is how many times better steadmd is than its best rival, or, in a `cost` row, worse."""

    name: str
    quantity: Quantity
    ours: Trial
    rivals: Sequence[Trial] = ()
    ratio_bar: float | None = None
    value_bar: float | None = None
    cost: bool = False  # the rival is steadmd on an easier job, or a floor
    once: bool = False  # too slow to repeat, or does not vary


@dataclass(frozen=True)
class Result:
    row: Row
    ours: Reading
    rival: Reading | None
    turns: int
    seconds: float

    @property
    def ratio(self) -> float | None:
        if self.rival is None:
            return None
        ratio = self.ours.value / self.rival.value
        return ratio if self.row.quantity.more_is_better != self.row.cost else 1 / ratio

    @property
    def clears_bar(self) -> bool | None:
        row = self.row
        if row.value_bar is not None:
            return self.ours.value < row.value_bar
        if row.ratio_bar is None or self.ratio is None:
            return None
        return self.ratio <= row.ratio_bar if row.cost else self.ratio >= row.ratio_bar


def steadmd(*options: str | int | float) -> Program:
    chosen: Command = options
    return functools.partial(Bench.run, options=chosen)


def trial(program: Program, case: Case, quantity: Quantity, cores: int = 1, who: str | None = None) -> Trial:
    def take(bench: Bench) -> Reading:
        outcome = program(bench, bench.fit(case), cores, quantity.is_memory)
        if outcome.loop_seconds <= 0 and quantity is SPEED:
            raise BenchError(f"{outcome.who} took no time; ask for more steps")
        return Reading(who or outcome.who, quantity.of(outcome), outcome)
    return take


def beside(name: str, case: Case, peers: Sequence[Program], bar: float | None, cores: int = 1,
           quantity: Quantity = SPEED, options: Command = (), once: bool = False) -> Row:
    ours = trial(functools.partial(Bench.run, options=options), case, quantity, cores)
    rivals = [trial(peer, case, quantity, cores) for peer in peers]
    return Row(name, quantity, ours, rivals, ratio_bar=bar, once=once or quantity.is_memory)


def under(row: Row, limit: float) -> Row:
    return replace(row, value_bar=limit)


def cost(name: str, case: Case, easier: Case, what: str, bar: float | None, cores: int = 1,
         quantity: Quantity = SPEED, once: bool = False) -> Row:
    return Row(name, quantity, trial(steadmd(), case, quantity, cores),
               [trial(steadmd(), easier, quantity, cores, what)], bar, cost=True, once=once or quantity.is_memory)


def check_physics(ours: Outcome, peer: Outcome) -> None:
    # GROMACS sums energies in single precision, so its error grows with the system.
    tolerance = 1e-4 + 5e-9 * ours.atoms
    if abs(peer.first_energy - ours.first_energy) > tolerance * max(abs(ours.first_energy), 1):
        raise BenchError(f"{peer.who} starts at {peer.first_energy} an atom, and steadmd at {ours.first_energy}")


def measure(bench: Bench, row: Row, repeats: int, patience: float) -> Result:
    """The programs take turns, so that a busy spell hits them all; each keeps its best. No round begins after
    `patience` seconds."""
    ours: list[Reading] = []
    rivals: list[Reading] = []
    start = time.monotonic()
    while not ours or (len(ours) < repeats and not row.once and time.monotonic() - start < patience):
        ours.append(row.ours(bench))
        rivals += [rival(bench) for rival in row.rivals]
    for rival in rivals:
        if not row.cost and ours[0].outcome and rival.outcome:
            check_physics(ours[0].outcome, rival.outcome)
    best = max if row.quantity.more_is_better else min
    by_value = operator.attrgetter("value")
    return Result(row, best(ours, key=by_value), best(rivals, key=by_value, default=None), len(ours),
                  time.monotonic() - start)
