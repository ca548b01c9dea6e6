"""Runs one command on chosen cores, and measures its time and memory."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | int | float | Path]

POLL_SECONDS = 0.005


class BenchError(Exception):
    """A program is missing, failed, or computed other physics than the case asks for."""


@dataclass
class Process:
    popen: subprocess.Popen[bytes]
    log: Path
    started: float
    seconds: float = 0
    peaks: dict[int, int] = field(default_factory=dict)  # the most resident bytes, for each pid

    @property
    def output(self) -> str:
        return self.log.read_text(errors="replace")

    @property
    def memory(self) -> int:
        """The sum of every process's own peak, which is no less than the peak of their sum."""
        return sum(self.peaks.values())

    def note_memory(self, pid: int) -> None:
        with contextlib.suppress(OSError):  # it has just ended
            for kilobytes in re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()):
                self.peaks[pid] = 1024 * int(kilobytes)
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                for child in children.read_text().split():
                    self.note_memory(int(child))

    def finish(self, expect: int = 0, watch_memory: bool = False) -> Process:
        while watch_memory and self.popen.poll() is None:
            self.note_memory(self.popen.pid)
            time.sleep(POLL_SECONDS)
        status = self.popen.wait()
        self.seconds = time.monotonic() - self.started
        if status != expect:
            raise BenchError(f"{self.popen.args!r} ended with status {status}:\n{self.output[-1500:]}")
        return self


def cores_to_use(count: int) -> list[int]:
    """The last ones, since the first takes most interrupts."""
    allowed = sorted(os.sched_getaffinity(0))
    if count > len(allowed):
        raise BenchError(f"this row needs {count} cores")
    return allowed[-count:]


@contextlib.contextmanager
def started(command: Command, folder: Path, cores: int = 1, variables: dict[str, str] | None = None,
            log: str = "screen.txt") -> Iterator[Process]:
    # Any of these would let the OpenMP runtime override the affinity or the thread count.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "GOMP_", "KMP_"))}
    chosen = cores_to_use(cores)
    with (folder / log).open("wb") as screen:
        start = time.monotonic()
        try:
            popen = subprocess.Popen(
                [str(word) for word in command], cwd=folder, env=inherited | (variables or {}),
                stdin=subprocess.DEVNULL, stdout=screen, stderr=subprocess.STDOUT,
                preexec_fn=lambda: os.sched_setaffinity(0, chosen),
            )
        except OSError as error:
            raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
    try:
        yield Process(popen, folder / log, start)
    finally:
        popen.kill()
        popen.wait()


def call(command: Command, folder: Path, cores: int = 1, variables: dict[str, str] | None = None,
         watch_memory: bool = False) -> Process:
    with started(command, folder, cores, variables) as process:
        return process.finish(watch_memory=watch_memory)


def program(variable: str, default: str) -> str:
    name = os.environ.get(variable) or default
    return os.path.abspath(name) if os.sep in name else name


def last_match(pattern: str, text: str) -> str:
    found: list[str] = re.findall(pattern, text, re.MULTILINE)
    if not found:
        raise BenchError(f"nothing in the output matches {pattern!r}:\n{text[-1000:]}")
    return found[-1].strip()
