"""Stops, kills and resumes, and what a run does with the folder that it is given."""

import copy
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest

from harness import argon, assert_same_results, wait_until
from harness.faults import ENDLESS, busy_job, finish, send
from harness.outputs import result_files


def checkpoints(run):
    return sorted((run / "checkpoints").glob("*.ckpt"))


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


def flip_bit(path, at):
    data = bytearray(path.read_bytes())
    data[int(at * len(data))] ^= 0x10
    path.write_bytes(data)


@pytest.mark.parametrize("kills", [10, pytest.param(50, marks=pytest.mark.long)])
def test_kills_at_random_moments_change_nothing(steadmd, kills):
    choose = random.Random(kills)
    for sitting in range(kills):
        tasks = choose.randint(1, 5)
        run = steadmd.start(busy_job(ENDLESS), "--checkpoint-every", 0.05, "--tasks", tasks, out="killed")
        # From any moment of the start, to well into the steps.
        if sitting % 5 != 4:
            run.wait_for(lambda seen=len(run.events("checkpoint")): len(run.events("checkpoint")) > seen)
        time.sleep(choose.uniform(0, 0.15))
        run.kill()
        assert run.status()["state"] == "interrupted"
    run = steadmd.start(busy_job(ENDLESS), out="killed")
    run.wait_for_step()
    assert_same_results(*finish(run, busy_job))
    assert sum(event["step"] > 0 for event in run.events("resumed")) >= 0.8 * kills


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_at_a_checkpoint(steadmd, number):
    run = steadmd.start(busy_job(ENDLESS), "--tasks", 2)
    step = run.wait_for_step(300)["step"]
    run.process.send_signal(number)
    summary = run.wait(expect=75).summary
    assert summary["status"] == run.status()["state"] == "stopped"
    assert summary["steps"] >= step
    assert run.thermo["step"][-1] == summary["steps"] // 7 * 7
    assert [event["event"] for event in run.events()[-2:]] == ["checkpoint", "stopped"]


def test_sigterm_to_every_process_leaves_a_run_that_resumes(steadmd):
    run = steadmd.start(busy_job(ENDLESS), "--local-hosts", 2, "--checkpoint-every", 0.05)
    run.wait_for_event("checkpoint")
    send(steadmd.processes(), signal.SIGTERM)
    job = busy_job(run.wait(expect=75).summary["steps"] + 300)
    assert_same_results(steadmd.run(job), steadmd.run(job, out=run.path))


def test_max_time_stops_the_run_within_the_time(steadmd):
    limit = 2

    def a_run_in_time():
        started = time.monotonic()
        run = steadmd.run(busy_job(ENDLESS), "--max-time", limit, expect=75)
        seconds = time.monotonic() - started
        assert seconds >= limit / 2
        return seconds <= limit and run

    # A busy machine makes some runs late, and a wrong deadline all.
    run = wait_until(a_run_in_time, "a run that stops in time")
    job = busy_job(run.summary["steps"] + 300)
    assert_same_results(steadmd.run(job), steadmd.run(job, out=run.path))


@pytest.mark.parametrize("at", [0, 0.5, 0.999])
def test_a_flipped_bit_in_the_newest_checkpoint_is_reported_and_the_older_is_used(steadmd, at):
    run = steadmd.start(busy_job(ENDLESS), "--checkpoint-every", 0.05)
    run.wait_for_event("checkpoint", 2)
    steadmd("stop", run)
    job = busy_job(run.wait(expect=75).summary["steps"] + 300)
    older, newest = checkpoints(run)
    flip_bit(newest, at)
    resumed = steadmd.run(job, "--tasks", 3, out=run.path)
    assert newest.name in resumed.stderr and "damaged" in resumed.stderr
    assert older.name.endswith(f"step-{resumed.events('resumed')[0]['step']}.ckpt")
    assert_same_results(steadmd.run(job), resumed)


def test_results_are_kept_when_no_checkpoint_is_sound(steadmd):
    run = steadmd.run(argon(steps=20))
    for path in checkpoints(run):
        flip_bit(path, 0.5)
    before = contents(run.path)
    assert "damaged" in steadmd.run(argon(steps=40), out=run.path, expect=2).stderr
    assert contents(run.path) == before


def test_a_result_file_that_was_cut_short_is_written_again(steadmd):
    run = steadmd.run(busy_job(100))
    os.truncate(run / "thermo.csv", 1000)
    assert_same_results(steadmd.run(busy_job(200)), steadmd.run(busy_job(200), out=run.path))


def add_a_comment(path):
    path.write_bytes(b"# mine\n" + path.read_bytes())


def drop_a_byte(path):
    path.write_bytes(path.read_bytes()[1:])


@pytest.mark.parametrize("alter", [add_a_comment, drop_a_byte, os.unlink])
@pytest.mark.parametrize("name, cut", [("thermo.csv", None), ("thermo.csv", "averages.csv"), ("msd.csv", "thermo.csv")])
def test_a_result_file_that_was_edited_or_removed_is_refused(steadmd, alter, name, cut):
    job = argon(steps=20, output={"msd": {"every": 5}})
    job["stages"] *= 2
    run = steadmd.run(job)
    alter(run / name)
    if cut:
        os.truncate(run / cut, 10)
    before = contents(run.path)
    job["stages"].append({"type": "nve", "steps": 10})
    assert name in steadmd.run(job, out=run.path, expect=2).stderr
    assert contents(run.path) == before


def test_a_finished_run_stays_as_it_is_until_it_gets_more_steps_or_stages(steadmd):
    run = steadmd.run(busy_job(103))
    before = contents(run.path)
    steadmd.run(busy_job(103), "--tasks", 3, out=run.path)
    assert contents(run.path) == before

    job = busy_job(400)
    steadmd.run(job, "--tasks", 3, out=run.path)
    job["stages"].append({"type": "npt", "steps": 100, "temperature": 1.0, "pressure": 1.0})
    steadmd.run(job, "--tasks", 2, out=run.path)
    whole = steadmd.run(job)
    assert_same_results(whole, run)
    assert run.summary["digest"] == whole.summary["digest"] and run.summary["first_step"] == 600


def test_a_run_that_lost_its_final_files_writes_them_again(steadmd):
    run = steadmd.run(busy_job(50))
    shutil.copytree(run, steadmd.folder / "whole")
    (run / "final.data").unlink()
    assert_same_results(steadmd.folder / "whole", steadmd.run(busy_job(50), out=run.path))


def test_a_folder_resumes_without_the_files_that_it_began_with(steadmd):
    parent = steadmd.run(argon(steps=10))
    job = argon(steps=ENDLESS, atoms={"checkpoint": str(checkpoints(parent)[-1])}, temperature=None)
    run = steadmd.start(job)
    run.wait_for_step(20)
    steadmd("stop", run)
    shutil.rmtree(parent)
    assert "checkpoint holds" in steadmd.run(job, "--max-time", 0.5, out=run.path, expect=75).stderr
    steadmd("run", f"{run}/", "--max-time", 0.5, expect=75)
    assert len(run.events("resumed")) == 2 and run.status()["name"] == run.path.name
    steadmd.run(job | {"timestep": 0.001}, out=run.path, expect=2)


@pytest.mark.parametrize("key, value", [("seed", 2), ("timestep", 0.004), ("stages", [{"type": "nve", "steps": 10}])])
def test_an_input_that_would_change_steps_already_done_is_refused(steadmd, key, value):
    job = argon(steps=20)
    run = steadmd.run(job)
    before = contents(run.path)
    refused = steadmd.run(copy.deepcopy(job) | {key: value}, out=run.path, expect=2)
    assert key.replace("stages", "steps") in refused.stderr
    assert contents(run.path) == before


def test_a_folder_with_other_files_or_a_live_run_is_refused(steadmd):
    (steadmd.folder / "mine").mkdir()
    (steadmd.folder / "mine" / "thermo.csv").write_text("mine")
    assert "thermo.csv" in steadmd.run(argon(), out="mine", expect=2).stderr
    assert [path.read_text() for path in (steadmd.folder / "mine").iterdir()] == ["mine"]

    live = steadmd.start(argon(steps=ENDLESS), "--tasks", 1)
    live.wait_for_step()
    assert "live run" in steadmd.run(argon(steps=ENDLESS), out=live.path, expect=2).stderr
    live.wait_for_step(live.status()["step"] + 1)


@pytest.mark.parametrize("options, cause", [
    (["--tasks", "0"], "--tasks"), (["--tasks", "2.5"], "--tasks"), (["--simd", "sse9"], "--simd"),
    (["--checkpoint-every", "nan"], "--checkpoint-every"), (["--balance", "maybe"], "--balance"),
    (["--verify", "2"], "--verify"), (["--attach", "--local-hosts", "2"], "only one"),
    (["--inject", "kill-task:0"], "FAULT@STEP"), (["--inject", "melt-host:host0@5"], "melt-host"),
    (["--inject", "slow-host:host0@5"], "factor"), (["--inject", "kill-task:99@5"], "no task 99"),
    (["--inject", "kill-host:host7@5"], "no host `host7`"), (["--inject", "kill-task:0@101"], "ends at step 100"),
])
def test_a_bad_option_leaves_nothing_behind(steadmd, options, cause):
    run = steadmd.run(argon(steps=100), *options, expect=2)
    assert cause in run.stderr
    assert not run.path.exists()


def test_the_default_folder_is_named_after_the_run_file_and_quiet_prints_nothing(steadmd):
    (steadmd.folder / "jobs").mkdir()
    done = steadmd("run", steadmd.write(argon(steps=0), "jobs/my.job.yaml"), "--quiet")
    assert done.stdout + done.stderr == ""
    written = sorted(result_files(steadmd.folder / "my.job.out"))
    assert written == ["averages.csv", "final.data", "final.xyz", "thermo.csv"]


def test_a_limit_on_file_size_stops_the_run_with_its_checkpoint_intact(steadmd):
    run = steadmd.start(busy_job(ENDLESS), "--checkpoint-every", 0.05)
    run.wait_for_event("checkpoint")
    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (20000, 20000))
    assert "File too large" in run.wait(expect=1).stderr
    job = busy_job(run.summary["steps"] + 300)
    resumed = steadmd.run(job, out=run.path)
    assert resumed.events("resumed")[0]["step"] > 0
    assert_same_results(steadmd.run(job), resumed)


def test_a_full_disk_stops_the_run_with_its_checkpoint_intact(steadmd):
    disk = steadmd.folder / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], capture_output=True).returncode != 0:
        pytest.skip("mounting a small disk needs root")
    try:
        run = steadmd.run(busy_job(ENDLESS), "--checkpoint-every", 0.02, out=disk / "run", expect=1)
        assert "No space left" in run.stderr
        shutil.copytree(run, steadmd.folder / "moved")
        wait_until(lambda: not steadmd.processes())
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
    step = int(checkpoints(steadmd.folder / "moved")[-1].stem.rpartition("-")[2])
    resumed = steadmd.run(busy_job(step + 300), out="moved")
    assert resumed.events("resumed")[0]["step"] == step
    assert_same_results(steadmd.run(busy_job(step + 300)), resumed)
