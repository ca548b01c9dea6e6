"""Real faults, sent from outside to the processes that `steadmd status` names."""

import contextlib
import os
import signal

from .jobs import argon


def busy_job(steps, cells=6):
    """Writes every kind of result file often, so that a row or frame that is lost or repeated shows."""
    return argon(cells=cells, output={
        "thermo": {"every": 7}, "trajectory": {"every": 250, "format": "dcd"}, "rdf": {"every": 100, "bins": 20},
        "msd": {"every": 50},
    }, stages=[{"type": "nvt", "steps": 200, "temperature": 1.0}, {"type": "nve", "steps": steps}])


ENDLESS = 10**9


def send(pids, number=signal.SIGKILL):
    for pid in pids:
        if pid > 0:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)


def task_pids(status, host=None):
    return [task["pid"] for task in status["tasks"] if host in (None, task["host"])]


def host_pids(status, name):
    (host,) = [host for host in status["hosts"] if host["name"] == name]
    return [host.get("daemon_pid", 0), *task_pids(status, name)]


def wait_for_replica(run):
    """Returns the status, once the tasks have stepped for long enough to hold one."""
    step = run.wait_for_step()["step"]
    return run.wait_for(lambda: (status := run.wait_for_step())["replica_step"] > step and status, "a replica")


def finish(run, job_of, more=300):
    """Stops an endless run and lets it end `more` steps later. Returns it, and an undisturbed run of that length."""
    steadmd = run.steadmd
    steadmd("stop", run)
    job = job_of(run.wait(expect=75).summary["steps"] + more)
    return steadmd.run(job, out=run.path), steadmd.run(job, "--tasks", 1)
