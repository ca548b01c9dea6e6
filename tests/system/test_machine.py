"""The virtual machine on one computer: where it starts, what it survives, and that it leaves nothing behind."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from harness import Steadmd, argon, assert_same_results, wait_until
from harness.faults import ENDLESS, busy_job, finish, host_pids, send, wait_for_replica
from harness.network import USER_ID, skip_without_namespaces

TWO_HOSTS = ("--local-hosts", 2, "--tasks", 2, "--balance", "off")


@pytest.fixture(scope="module")
def calm(module_steadmd):
    return module_steadmd.run(argon(), "--tasks", 1)


@pytest.fixture
def scratch():
    """A folder whose path is short enough for PVM's sockets."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def faults_of(run):
    return run.events("host-lost") + run.events("task-lost")


@pytest.mark.parametrize("stopped", [False, True], ids=["running", "all-stopped"])
def test_nothing_is_left_after_the_master_is_killed(steadmd, scratch, stopped):
    run = steadmd.start(argon(steps=ENDLESS), "--local-hosts", 3, "--tasks", 4, env={"TMPDIR": str(scratch)})
    run.wait_for_step()
    assert sum(name.startswith("pvmd") for name in steadmd.processes().values()) == 3
    assert len(list(scratch.iterdir())) == 3
    if stopped:
        send(steadmd.processes(), signal.SIGSTOP)
    run.kill()
    wait_until(lambda: not steadmd.processes() and not list(scratch.iterdir()), "the run to go", 30)


def test_nothing_is_left_when_the_master_is_killed_while_it_starts(steadmd, scratch):
    for milliseconds in range(0, 60, 4):
        run = steadmd.start(argon(cells=4, steps=ENDLESS), *TWO_HOSTS, env={"TMPDIR": str(scratch)})
        run.wait_for(lambda: list(scratch.iterdir()), "a keeper")
        time.sleep(milliseconds / 1000)
        run.kill()
        wait_until(lambda: not steadmd.processes() and not list(scratch.iterdir()), "the run to go", 30)


def test_nothing_is_left_by_the_time_that_a_run_exits(steadmd, scratch):
    steadmd.run(argon(), *TWO_HOSTS, env={"TMPDIR": str(scratch)})
    assert not steadmd.processes() and not list(scratch.iterdir())


def test_it_listens_on_loopback_only(steadmd):
    steadmd.start(argon(steps=ENDLESS), *TWO_HOSTS).wait_for_step()
    own = {link.resolve().name for pid in steadmd.processes() for link in Path(f"/proc/{pid}/fd").iterdir()}
    tables = [Path("/proc/net", name) for name in ("tcp", "udp", "tcp6", "udp6")]
    sockets = [line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:]]
    assert {fields[1].split(":")[0] for fields in sockets if f"socket:[{fields[9]}]" in own} == {"0101007F"}


def test_it_runs_for_a_user_without_a_name_or_home_on_a_machine_with_an_odd_name(calm, scratch):
    skip_without_namespaces()
    with Steadmd(scratch) as steadmd:
        installed = scratch / "it's $installed here!"
        installed.mkdir()
        for name in ("steadmd", "steadmd-worker"):
            shutil.copy(steadmd.program.with_name(name), installed)
        os.chown(scratch, USER_ID, USER_ID)
        steadmd.program = script(scratch / "as-user", f"""exec unshare -nu sh -ec '
            ip link set lo up; printf "no such_name.é" > /proc/sys/kernel/hostname
            exec setpriv --reuid={USER_ID} --regid={USER_ID} --clear-groups "$@"' sh ./it*/steadmd "$@"
        """)
        run = steadmd.run(argon(), *TWO_HOSTS, env={"HOME": "/nowhere", "TMPDIR": "/" + "long" * 30})
        assert (run / "final.xyz").stat().st_uid == USER_ID
        assert_same_results(calm, run)


def test_a_suspended_machine_carries_on(steadmd):
    run = steadmd.start(argon(steps=ENDLESS), *TWO_HOSTS)
    run.wait_for_step()
    # Everything, with the master the first to wake; and the master alone, as with Ctrl-Z.
    for others in (steadmd.processes().keys() - {run.process.pid}, []):
        send([run.process.pid, *others], signal.SIGSTOP)
        time.sleep(3)
        send([run.process.pid], signal.SIGCONT)
        time.sleep(0.2)
        send(others, signal.SIGCONT)
        run.wait_for_step(run.wait_for_step()["step"] + 100)
    assert not faults_of(run)


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGTERM], ids=["frozen", "shut-down"])
@pytest.mark.parametrize("host", ["host0", "host1"])
def test_a_fault_of_the_daemon_alone_loses_its_host(steadmd, host, number):
    run = steadmd.start(busy_job(ENDLESS, cells=4), *TWO_HOSTS)
    old = host_pids(wait_for_replica(run), host)
    send(old[:1], number)
    run.wait_for_event("recovered")
    assert host in [event["host"] for event in run.events("host-lost")]
    run.wait_for(lambda: not set(old) & steadmd.processes().keys(), "its processes to end")
    assert_same_results(*finish(run, lambda steps: busy_job(steps, cells=4)))


@pytest.mark.parametrize("line, cause", [
    ("other ip=127.0.0.3 dx=/nowhere/pvmd", "install PVM"),
    ("other ip=127.0.0.3 dx=/bin/false", "PVM daemon has ended"),
    ("other ip=127.0.0.3 ep=$PWD/older", "protocol 0 and numerics 7"),
])
def test_a_host_that_cannot_be_started_is_refused_by_name(steadmd, line, cause):
    script(steadmd.folder / "older" / "steadmd-worker", 'echo "steadmd-host: ready 0 7 $0"; exec cat')
    (steadmd.folder / "hosts").write_text(f"own ip=127.0.0.2\n{line}\n")
    run = steadmd.run(argon(), "--hostfile", "hosts", expect=2)
    assert run.stderr.splitlines()[-1].startswith("hosts:2: cannot start other: ") and cause in run.stderr
    assert not run.path.exists()
    report = steadmd("doctor", "--hostfile", "hosts", expect=1).stdout
    assert re.search(f"^other +FAULT .*{cause}", report, re.MULTILINE)


def test_a_mistyped_line_for_add_host_can_be_corrected(steadmd):
    run = steadmd.start(argon(cells=4, steps=ENDLESS), "--tasks", 1)
    run.wait_for_step()
    for wrong, right in (("127.0.0.2 dx=/nowhere", "127.0.0.2"), ("b ip=127.0.0.3 dx=/nowhere", "b ip=127.0.0.3 sp=7")):
        assert "/nowhere" in steadmd("add-host", run, wrong, expect=2).stderr
        steadmd("add-host", run, right)
    run.wait_for(lambda: [(host["name"], host["state"], host["speed"]) for host in run.status()["hosts"]]
                 == [("host0", "up", 1000), ("127.0.0.2", "up", 1000), ("b", "up", 7)], "both to be up")


def test_a_missing_worker_is_named(steadmd):
    if shutil.which("steadmd-worker", path=os.defpath):
        pytest.skip("steadmd is installed on this machine")
    alone = shutil.copy(steadmd.program, steadmd.folder)
    run = steadmd.run(argon(), program=alone, env={"PATH": os.defpath, "HOME": str(steadmd.folder)}, expect=2)
    assert "steadmd-worker is missing" in run.stderr


def test_doctor_passes_this_machine(steadmd):
    assert re.match(r"host0 +ok +\d+ cores?, \w+, round trip .*same bytes", steadmd("doctor").stdout, re.DOTALL)


def test_doctor_does_not_start_a_host_that_is_marked_for_later(steadmd):
    (steadmd.folder / "hosts").write_text("first ip=127.0.2.1\n&spare ip=127.0.2.2 dx=/nowhere/pvmd\n")
    report = steadmd("doctor", "--hostfile", "hosts", env={"PVM_RSH": "/bin/false"}).stdout
    assert re.match(r"first +ok .*\nspare +skip .*same bytes", report, re.DOTALL)


class UsersPvm:
    """A virtual machine of two hosts, started the usual way."""

    def __init__(self, folder):
        self.env = {"PVM_TMP": str(folder), "PVM_VMID": "mine", "PVM_ALLOW_ROOT": "1"}
        self.rsh = script(folder / "rsh", 'shift; PVM_VMID=second exec sh -c "$*"')
        self.hostfile = folder / "hosts"
        self.hostfile.write_text("first ip=127.0.2.1\nsecond ip=127.0.2.2 dx=pvmd\n")

    def console(self, command, *arguments):
        return subprocess.run(["pvm", *arguments], input=f"{command}\n", text=True, capture_output=True, timeout=120,
                              env=os.environ | self.env | {"PVM_RSH": str(self.rsh)}).stdout

    def hosts(self):
        return re.findall(r"^ +(first|second) ", self.console("conf"), re.MULTILINE)

    def tasks(self):
        return self.console("ps -a").count("steadmd")


@pytest.fixture
def users_pvm(scratch):
    if shutil.which("pvm") is None:
        pytest.skip("PVM's console is not in PATH")
    pvm = UsersPvm(scratch)
    try:
        pvm.console("quit", "-nfirst", pvm.hostfile)
        assert pvm.hosts() == ["first", "second"]
        yield pvm
    finally:
        pvm.console("halt")


def test_runs_disturb_neither_each_other_nor_the_users_pvm(steadmd, calm, users_pvm):
    endless = steadmd.start(argon(steps=ENDLESS), *TWO_HOSTS, env=users_pvm.env)
    endless.wait_for_step()
    assert_same_results(calm, steadmd.run(argon(), *TWO_HOSTS, "--inject", "kill-host:host0@50", env=users_pvm.env))
    endless.wait_for_step(endless.wait_for_step()["step"] + 100)
    assert not faults_of(endless)
    assert (users_pvm.hosts(), users_pvm.tasks()) == (["first", "second"], 0)


@pytest.mark.parametrize("fault", ["kill-task:1", "kill-host:second", "freeze-host:second", "kill-host:first"])
def test_attach_uses_the_users_pvm_and_leaves_it_as_it_was(steadmd, calm, users_pvm, fault):
    run = steadmd.run(argon(), "--attach", "--tasks", 2, "--inject", f"{fault}@50", env=users_pvm.env)
    assert run.events("recovered")
    assert [host["name"] for host in run.status()["hosts"]] == ["first", "second"]
    assert_same_results(calm, run)
    wait_until(lambda: users_pvm.tasks() == 0, "its tasks to end", 30)
    assert users_pvm.hosts() == ["first", "second"]


def test_attach_survives_a_dead_daemon_and_a_killed_master_leaves_no_task(steadmd, users_pvm):
    run = steadmd.start(argon(steps=ENDLESS), "--attach", "--tasks", 2, "--balance", "off", env=users_pvm.env)
    (worker,) = [task["pid"] for task in wait_for_replica(run)["tasks"] if task["host"] == "second"]
    send([int(Path(f"/proc/{worker}/stat").read_text().rsplit(")")[1].split()[1])])
    run.wait_for_event("recovered")
    assert users_pvm.tasks() > 0
    run.kill()
    wait_until(lambda: users_pvm.tasks() == 0, "its tasks to end", 30)


def test_attach_fails_and_can_be_resumed_when_the_users_own_daemon_ends(steadmd, users_pvm):
    run = steadmd.start(busy_job(ENDLESS, cells=4), "--attach", env=users_pvm.env)
    run.wait_for_step()
    users_pvm.console("halt")
    assert "cannot start PVM on first" in run.wait(expect=1).stderr
    assert steadmd.start(run.run_file, out=run.path).wait_for_event("resumed")


def test_attach_without_a_pvm_is_refused(steadmd, scratch):
    run = steadmd.run(argon(), "--attach", env={"PVM_TMP": str(scratch)}, expect=2)
    assert run.stderr.count("\n") == 1 and "start one with `pvm`" in run.stderr
