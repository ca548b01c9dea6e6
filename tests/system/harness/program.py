"""Runs the built `steadmd`, and sees to it that nothing is left running."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import yaml

from .outputs import Folder

SOURCE = Path(__file__).resolve().parents[3]
# Only there to end a hang: a busy machine must not fail a test.
PATIENCE_SECONDS = 240
LEFTOVER_SECONDS = 20


def find_program():
    """$STEADMD, which `make check` sets; else the build in build/ or in the source tree."""
    if "STEADMD" in os.environ:
        return Path(os.environ["STEADMD"]).absolute()
    in_build = SOURCE / "build" / "steadmd"
    return in_build if in_build.exists() else SOURCE / "steadmd"


def wait_until(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """Polls until `condition()` is true, and returns that value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.02)
    return value


class Run(Folder):
    """One `steadmd run`, live or ended."""

    def __init__(self, steadmd, run_file, path, command, env):
        super().__init__(path)
        self.steadmd = steadmd
        self.run_file = run_file
        # Files, since a pipe that nobody reads would block the run.
        self._streams = [tempfile.TemporaryFile() for _ in range(2)]
        self.process = subprocess.Popen(
            command, cwd=steadmd.folder, env=env, stdin=subprocess.DEVNULL, stdout=self._streams[0],
            stderr=self._streams[1],
        )

    def _printed(self, stream):
        descriptor = self._streams[stream].fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    @property
    def stdout(self):
        return self._printed(0)

    @property
    def stderr(self):
        return self._printed(1)

    def wait(self, expect=0, seconds=PATIENCE_SECONDS):
        """Waits for the end. `expect` is the exit status, or None for any."""
        status = self.process.wait(seconds)
        assert expect in (None, status), f"exit status {status}, not {expect}:\n{self.stderr}"
        return self

    def kill(self):
        self.process.kill()
        return self.wait(expect=None)

    def status(self):
        """What `steadmd status --json` says, or None before the run has made its folder."""
        done = self.steadmd("status", self, "--json", expect=None)
        return json.loads(done.stdout) if done.returncode == 0 else None

    def wait_for(self, condition, what="the condition"):
        """Like wait_until, but fails at once if the run ends first."""
        def met():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, f"the run ended with {self.process.returncode} before {what}:\n{self.stderr}"
            return value
        return wait_until(met, what)

    def wait_for_event(self, kind, count=1):
        """Returns the `count`-th event of that kind in the folder's whole log."""
        return self.wait_for(lambda: self.events(kind)[count - 1:], f"event {kind} number {count}")[0]

    def wait_for_step(self, step=1):
        """Returns the status, once the run is stepping and has got this far."""
        def reached():
            status = self.status()
            return status and status["state"] == "running" and status["step"] >= step and status
        return self.wait_for(reached, f"step {step}")


class Steadmd:
    """Calls the program in one folder. A `job` is a dictionary, YAML text, or the Path of a run file."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.program = find_program()
        self._numbers = itertools.count(1)
        self._runs = []
        # Daemons and workers leave the process group, but they all inherit this.
        self._tag = uuid.uuid4().hex
        self.env = os.environ | {"STEADMD_TEST_TAG": self._tag}

    def __call__(self, *arguments, expect=0, env=None, program=None):
        """Runs any subcommand to its end. `expect` is the exit status, or None for any."""
        done = subprocess.run(
            [program or self.program, *map(str, arguments)], cwd=self.folder, env=self.env | (env or {}),
            stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=PATIENCE_SECONDS,
        )
        assert expect in (None, done.returncode), f"exit status {done.returncode}, not {expect}:\n{done.stderr}"
        return done

    def write(self, job, name=None):
        """Returns the path of the job's run file."""
        if isinstance(job, Path):
            return job
        if isinstance(job, dict):
            plain = json.dumps(job, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
            job = yaml.safe_dump(json.loads(plain), sort_keys=False, default_flow_style=None)
        path = self.folder / (name or f"job{next(self._numbers)}.yaml")
        path.write_text(job)
        return path

    def start(self, job, *options, out=None, env=None, program=None):
        """Starts a run in the background, in a new folder unless `out` names one to resume."""
        run_file = self.write(job)
        path = self.folder / (out or f"run{next(self._numbers)}.out")
        command = [program or self.program, "run", run_file, "--out", path, *map(str, options)]
        self._runs.append(Run(self, run_file, path, command, self.env | (env or {})))
        return self._runs[-1]

    def run(self, job, *options, expect=0, **how):
        return self.start(job, *options, **how).wait(expect)

    def processes(self):
        """The live processes that came from this object: a name for each pid."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):  # it has ended, or is another user's
                if self._tag.encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "comm").read_text().strip()
        return found

    def kill_runs(self) -> None:
        for run in self._runs:
            run.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill_runs()
        deadline = time.monotonic() + LEFTOVER_SECONDS
        while (left := self.processes()) and time.monotonic() < deadline:
            time.sleep(0.02)
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert not left, f"processes outlived their run: {left}"
