"""Silent corruption: a bit flipped in a live worker's memory, and the two ways to catch it."""

import contextlib
import random
import re
import signal
import struct
from pathlib import Path

import pytest

from harness import argon, assert_same_results
from harness.faults import ENDLESS, busy_job, finish, send, task_pids

SPEED = 0.1234567890123


def drifting_gas(steadmd):
    """Atoms that never meet keep their velocity, by which a test can find them in a worker's memory."""
    sites = [(x, y, z) for x in range(0, 40, 5) for y in range(0, 40, 5) for z in range(0, 40, 5)]
    (steadmd.folder / "gas.xyz").write_text(
        f'{len(sites)}\nLattice="40 0 0 0 40 0 0 0 40" Properties=species:S:1:pos:R:3:velo:R:3 pbc="T T T"\n'
        + "".join(f"Ar {x + 1} {y + 1} {z + 1} {SPEED} 0 0\n" for x, y, z in sites))
    changes = {"atoms": {"file": "gas.xyz"}, "temperature": None, "output": {"thermo": {"every": 500}}}
    return lambda steps: argon(steps=steps, **changes)


def flip_velocities(pid, pick):
    """`pick` chooses among the copies: the engine's, the replicas', and those that are no longer used."""
    send([pid], signal.SIGSTOP)
    try:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError), open(f"/proc/{pid}/mem", "r+b", 0) as memory:
            places = []
            for low, high in re.findall(r"^(\w+)-(\w+) rw-p \w+ 00:00", Path(f"/proc/{pid}/maps").read_text(), re.M):
                low, high = int(low, 16), int(high, 16)
                if high - low < 1 << 26:
                    memory.seek(low)
                    found = re.finditer(re.escape(struct.pack("<d", SPEED)), memory.read(high - low))
                    places += [low + match.start() for match in found]
            for place in places and pick(places):
                memory.seek(place + 3)
                memory.write(bytes([struct.pack("<d", SPEED)[3] ^ 1]))
    except PermissionError:
        pytest.skip("this user may not write into another process")
    finally:
        send([pid], signal.SIGCONT)


def test_verifying_changes_nothing(steadmd):
    calm = steadmd.run(busy_job(600))
    whole = steadmd.run(busy_job(600), "--verify", 1, "--tasks", 3, "--local-hosts", 2, "--inject", "kill-task:1@300")
    part = steadmd.run(busy_job(600), "--verify", 0.05, "--tasks", 2, "--checkpoint-every", 0.02)
    assert_same_results(calm, whole, part)
    assert whole.summary["steps_verified"] >= 800 and part.summary["steps_verified"] > 0
    assert not whole.events("mismatch") + part.events("mismatch")


def test_a_flipped_bit_is_caught_and_its_host_is_named_and_dropped(steadmd):
    job_of, choose = drifting_gas(steadmd), random.Random(1)
    run = steadmd.start(job_of(ENDLESS), "--verify", 1, "--local-hosts", 3, "--tasks", 3, "--balance", "off")
    while not run.events("mismatch"):
        # Not while the atoms are being dealt, when a flipped one could move to an innocent host.
        status = run.wait_for_step(run.wait_for_step()["step"] + 1)
        if status["hosts"][1]["state"] != "up":  # for damaged replicas, which are caught too
            steadmd("add-host", run, "host1", expect=None)
        for pid in task_pids(status, "host1"):
            flip_velocities(pid, lambda places: [choose.choice(places)])
        verified = status["steps_verified"]
        run.wait_for(lambda: run.status()["steps_verified"] > verified, "the stretch to be settled")
    assert [event["host"] for event in run.events("mismatch")] == ["host1"]
    run.wait_for(lambda: not task_pids(run.wait_for_step(), "host1"), "host1 to be dropped")
    assert run.status()["hosts"][1]["state"] == "excluded"
    assert_same_results(*finish(run, job_of))


def test_verify_replays_the_last_stretch(steadmd):
    run = steadmd.run(busy_job(100), "--tasks", 2)
    assert f"0 to 300 came out the same: digest {run.summary['digest']}" in steadmd("verify", run).stdout
    steadmd.run(busy_job(150), out=run.path)
    done = steadmd("verify", run, "--local-hosts", 2, "--simd", "scalar")
    assert "300 to 350 came out the same" in done.stdout
    assert "two checkpoints" in steadmd("verify", steadmd.folder, expect=2).stderr


def test_verify_finds_bits_that_flipped_between_two_checkpoints(steadmd):
    run = steadmd.start(drifting_gas(steadmd)(ENDLESS), "--tasks", 1, "--checkpoint-every", 1000)
    (pid,) = task_pids(run.wait_for_step())
    flip_velocities(pid, list)
    steadmd("stop", run)
    assert "came out differently" in steadmd("verify", run.wait(expect=75), expect=1).stderr
