"""Lost tasks and hosts: real signals to real processes, and the same bytes afterwards."""

import os
import random
import signal
import time
from pathlib import Path

import pytest

from harness import argon, assert_same_results, wait_until
from harness.faults import ENDLESS, busy_job, finish, host_pids, send, task_pids, wait_for_replica


@pytest.fixture(scope="module")
def calm(module_steadmd):
    return module_steadmd.run(busy_job(800), "--tasks", 1)


def injected(*faults):
    return [word for fault in faults for word in ("--inject", fault)]


@pytest.mark.parametrize("options, lost", [
    (["--tasks", 1, *injected("kill-task:0@333")], "task-lost"),
    (["--tasks", 3, *injected("kill-task:0@0", "kill-task:1@200", "kill-task:2@500", "kill-task:0@1000")], "task-lost"),
    (["--tasks", 3, *injected("kill-task:0@400", "kill-task:1@400", "kill-task:2@400")], "task-lost"),
    (["--local-hosts", 3, "--tasks", 3, *injected("kill-host:host1@300", "kill-host:host2@600")], "host-lost"),
    (["--local-hosts", 2, "--tasks", 2, *injected("kill-host:host0@500")], "host-lost"),
    (["--local-hosts", 2, "--tasks", 2, *injected("freeze-host:host1@500")], "host-lost"),
    (["--local-hosts", 2, "--tasks", 2, *injected("freeze-host:host0@500")], "host-lost"),
    (["--tasks", 4, "--checkpoint-every", 0.001, *injected(*(f"kill-task:{n % 4}@{n * 97}" for n in range(1, 9)))],
     "task-lost"),
], ids=["only-task", "edges", "all-tasks", "all-other-hosts", "own-daemon", "frozen", "own-frozen", "checkpointing"])
def test_injected_faults_change_nothing(steadmd, calm, options, lost):
    run = steadmd.run(busy_job(800), *options)
    assert run.events(lost)
    assert run.summary["recoveries"] == len(run.events("recovered")) > 0
    assert_same_results(calm, run)
    assert run.summary["digest"] == calm.summary["digest"]


def test_a_slow_host_is_not_taken_for_dead(steadmd):
    run = steadmd.start(argon(steps=ENDLESS), "--local-hosts", 2, "--tasks", 2, "--balance", "off",
                        *injected("slow-host:host1:20@10"))
    run.wait_for_event("injected")
    time.sleep(3)
    run.wait_for_step(run.status()["step"] + 1)
    assert not run.events("host-lost") + run.events("task-lost")


def test_replicas_cover_a_task_or_a_host_and_the_disk_covers_the_rest(steadmd):
    run = steadmd.start(busy_job(ENDLESS), "--local-hosts", 3, "--tasks", 3, "--balance", "off",
                        "--checkpoint-every", 1000)
    send(task_pids(wait_for_replica(run), "host0"))
    assert run.wait_for_event("recovered", 1)["source"] == "replica"
    assert run.events("task-lost")[0]["host"] == "host0"
    send(host_pids(wait_for_replica(run), "host2"))
    assert run.wait_for_event("recovered", 2)["source"] == "replica"
    assert run.wait_for_event("host-added")["host"] == "host2"
    run.wait_for(lambda: task_pids(run.wait_for_step(), "host2"), "host2 to be used again")

    pids = task_pids(wait_for_replica(run))
    send(pids, signal.SIGSTOP)
    send(pids)
    assert run.wait_for_event("recovered", 3)["source"] == "disk"
    assert_same_results(*finish(run, busy_job))


def test_a_frozen_task_is_replaced(steadmd):
    run = steadmd.start(busy_job(ENDLESS), "--tasks", 2)
    send(task_pids(wait_for_replica(run))[1:], signal.SIGSTOP)
    run.wait_for_event("recovered")
    assert [event["task"] for event in run.events("task-lost")] == [1]
    assert_same_results(*finish(run, busy_job))


def test_a_second_fault_during_recovery_changes_nothing(steadmd):
    run = steadmd.start(busy_job(ENDLESS), "--local-hosts", 2, "--tasks", 4, "--balance", "off")
    pids = task_pids(wait_for_replica(run))
    # The stopped one holds up the recovery from the first kill, until it is killed too.
    send(pids[1:2], signal.SIGSTOP)
    send(pids[:1])
    run.wait_for_event("task-lost")
    send(pids[1:2])
    run.wait_for_event("recovered")
    assert len(run.events("task-lost")) == 2
    assert_same_results(*finish(run, busy_job))


def test_what_a_task_says_after_its_epoch_has_ended_is_dropped(steadmd):
    run = steadmd.start(busy_job(ENDLESS), "--tasks", 2, "--balance", "off")
    for turn in range(1, 7):
        first, second = task_pids(wait_for_replica(run))
        # The first wakes up with rows that it has not sent yet, in an epoch that is over.
        send([second], signal.SIGSTOP)
        time.sleep(0.001)
        send([first], signal.SIGSTOP)
        send([second])
        run.wait_for_event("task-lost", turn)
        time.sleep(0.1)
        send([first], signal.SIGCONT)
    assert_same_results(*finish(run, busy_job))


def test_a_crash_that_repeats_at_one_step_ends_the_run_with_the_last_words(steadmd):
    """No worker gets through its first step, since each is crashed as soon as it shows."""
    run = steadmd.start(argon(cells=40, steps=ENDLESS), "--local-hosts", 2, "--tasks", 2, "--simd", "scalar")

    def crash_until_it_ends():
        send(task_pids(run.status() or {"tasks": []})[1:], signal.SIGSEGV)
        return run.process.poll() is not None
    wait_until(crash_until_it_ends)
    assert "in a row" in run.wait(expect=1).stderr and "segmentation fault" in run.stderr
    assert run.summary["status"] == run.events()[-1]["event"] == "failed"


def test_commands_that_name_no_task_or_host_change_nothing(steadmd):
    run = steadmd.start(argon(steps=ENDLESS), "--tasks", 2)
    pids = task_pids(run.wait_for_step())
    for command, cause in [
        (["inject", "kill-task:2"], "no task 2"), (["inject", "kill-host:moon"], "no host `moon`"),
        (["inject", "pull-plug"], "pull-plug"), (["migrate", 2, "host0"], "no task 2"),
        (["migrate", 0, "moon"], "no host `moon`"), (["drain", "moon"], "no host `moon`"),
        (["drain", "host0"], "last host"), (["add-host", "host9 speed=fast"], "speed"),
    ]:
        assert cause in steadmd(command[0], run, *command[1:], expect=2).stderr
    assert task_pids(run.status()) == pids
    assert len(run.status()["hosts"]) == 1
    steadmd("inject", run, "kill-task:1")
    assert run.wait_for_event("task-lost")["task"] == 1


def resident_kilobytes(run):
    return int(Path(f"/proc/{run.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def descriptors(run):
    """The master's, with one more for each host that is away and so has no socket to its keeper."""
    away = sum(host["state"] != "up" for host in run.wait_for_step()["hosts"])
    return len(os.listdir(f"/proc/{run.process.pid}/fd")) + away


def strike(run, status, choose):
    """One fault or command of any kind but the master's death."""
    host = choose.choice([host["name"] for host in status["hosts"] if host["state"] == "up"] or ["host0"])
    pids = task_pids(status)
    kind = choose.choices(["task", "tasks", "host", "daemon", "freeze-task", "freeze-host", "slow"],
                          [55, 12, 18, 8, 2, 2, 3])[0]
    if kind in ("task", "tasks"):
        send(choose.sample(pids, 1 if kind == "task" else choose.randint(1, len(pids))))
    elif kind in ("host", "daemon"):
        send(host_pids(status, host)[:1 if kind == "daemon" else None])
    elif kind == "freeze-task":
        send([choose.choice(pids)], signal.SIGSTOP)
    else:
        fault = f"freeze-host:{host}" if kind == "freeze-host" else f"slow-host:{host}:2"
        run.steadmd("inject", run, fault, expect=None)
    if choose.random() < 0.1:
        run.steadmd("add-host", run, host.replace("host0", "host1"), expect=None)
    if choose.random() < 0.05:
        run.steadmd("migrate", run, 0, host, expect=None)


@pytest.mark.parametrize("faults", [25, pytest.param(1000, marks=pytest.mark.long)])
def test_a_soak_of_mixed_faults_changes_nothing_and_leaks_nothing(steadmd, faults):
    choose = random.Random(faults)
    job = steadmd.write(busy_job(ENDLESS, cells=5))
    options = ["--local-hosts", 4, "--tasks", 4, "--checkpoint-every", 0.1]
    run = steadmd.start(job, *options, out="soaked")
    run.wait_for_step(600)  # every result file is open by then
    run.wait_for(lambda: all(host["state"] == "up" for host in run.status()["hosts"]), "every host")
    unharmed, footprints = descriptors(run), []
    for fault in range(faults):
        # A run that gets nowhere between faults is rightly given up.
        status = run.wait_for_step(run.wait_for_step()["step"] + 1 if fault % 3 == 0 else 1)
        # One master lives through the second half, so that growth can show.
        if fault < faults / 2 and fault % 10 == 9:
            run.kill()
            run = steadmd.start(job, *options, out="soaked")
        else:
            footprints.append(resident_kilobytes(run))
            strike(run, status, choose)
        time.sleep(choose.uniform(0, 0.15))
    # Those of a recovery or a checkpoint go again, and leaked ones stay.
    wait_until(lambda: descriptors(run) <= unharmed, f"the master to be back at {unharmed} descriptors")
    assert_same_results(*finish(run, lambda steps: busy_job(steps, cells=5)))

    early, late = footprints[-faults * 2 // 5:-faults // 5], footprints[-faults // 5:]
    print(f"{len(run.events('recovered'))} recoveries; the master's most kB: {max(early)}, then {max(late)}")
    assert max(late) < max(early) + 1024
