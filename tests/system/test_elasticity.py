"""Hosts that come and go, and tasks that move, in a live run."""

import re
import subprocess

from harness import assert_same_results, wait_until
from harness.faults import ENDLESS, busy_job, finish, task_pids


def hosts_in(status, state):
    return [host["name"] for host in status["hosts"] if host["state"] == state]


def test_a_migration_and_a_drain_move_tasks_and_repeat_no_step(steadmd):
    run = steadmd.start(busy_job(ENDLESS), "--local-hosts", 3, "--tasks", 3, "--balance", "off")
    before = run.wait_for_step()
    assert [task["host"] for task in before["tasks"]] == ["host0", "host1", "host2"]
    assert sum(task["atoms"] for task in before["tasks"]) == 864

    steadmd("migrate", run, 0, "host2")
    after = run.status()
    assert after["tasks"][0]["host"] == "host2" and after["tasks"][0]["tid"] != before["tasks"][0]["tid"]
    assert [host["tasks"] for host in after["hosts"]] == [[], [1], [0, 2]]
    (event,) = run.events("migrated")
    assert (event["task"], event["from"], event["to"]) == (0, "host0", "host2") and event["freeze_seconds"] > 0
    wait_until(lambda: before["tasks"][0]["pid"] not in steadmd.processes(), "the old task to end")

    steadmd("drain", run, "host2")
    assert hosts_in(run.status(), "drained") == ["host2"] and not task_pids(run.status(), "host2")
    wait_until(lambda: before["hosts"][2]["daemon_pid"] not in steadmd.processes(), "its daemon to end")
    assert not run.events("recovered")
    assert_same_results(*finish(run, busy_job))


def test_one_host_grown_to_four_and_drained_back_under_chaos(steadmd):
    run = steadmd.start(busy_job(ENDLESS), "--tasks", 4, "--chaos", 1, "--balance", "off")
    run.wait_for_step()

    def insist(*command):
        """A fault may get in a command's way."""
        run.wait_for(lambda: steadmd(command[0], run, *command[1:], expect=None).returncode == 0, str(command))

    def grow():
        status = run.wait_for_step()
        if len(status["hosts"]) < 4:
            steadmd("add-host", run, expect=None)
        for name in hosts_in(status, "idle") + hosts_in(status, "excluded"):
            steadmd("add-host", run, name, expect=None)
        return len({task["host"] for task in status["tasks"]}) == 4

    run.wait_for(grow, "four hosts at work")
    run.wait_for_event("recovered", 2)
    for name in ("host3", "host2", "host1"):
        insist("drain", name)
    assert {task["host"] for task in run.wait_for_step()["tasks"]} == {"host0"}
    assert_same_results(*finish(run, busy_job))


def test_64_tasks_on_16_hosts_survive_a_lost_host(steadmd):
    job = busy_job(20, cells=8)
    job["stages"][0]["steps"] = 20
    run = steadmd.run(job, "--tasks", 64, "--local-hosts", 16, "--balance", "off", "--inject", "kill-host:host5@25")
    assert run.summary["tasks"] == 64
    assert "host5" in [event["host"] for event in run.events("host-lost")] and run.events("recovered")
    assert_same_results(steadmd.run(job, "--tasks", 1), run)


def test_routes_between_hosts_have_windows_that_can_grow(steadmd):
    """With the 64 kB that libpvm would leave them, a large migration over loopback could crawl for minutes."""
    run = steadmd.start(busy_job(ENDLESS), "--local-hosts", 2, "--tasks", 2, "--balance", "off")
    pid = task_pids(run.wait_for_step(), "host1")[0]
    sockets = subprocess.run(["ss", "-tnipO"], capture_output=True, text=True, check=True).stdout.splitlines()
    scales = [re.search(r"wscale:(\d+),(\d+)", line).groups() for line in sockets if f"pid={pid}," in line]
    assert len(scales) == 2 and all(int(scale) > 1 for pair in scales for scale in pair)
