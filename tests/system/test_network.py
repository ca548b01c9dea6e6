"""Hosts in network namespaces, started over real ssh by an ordinary user, with no shared folder."""

import re
import signal

import pytest

from harness import SOURCE, assert_same_results
from harness.faults import ENDLESS, busy_job, finish, send, wait_for_replica
from harness.network import Network

SPREAD = ("--hostfile", "hosts", "--tasks", 3, "--balance", "off")


def manual_steps():
    section = (SOURCE / "docs" / "clusters.md").read_text().split("## Setting up")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


@pytest.fixture(scope="module")
def module_network():
    with Network(nodes=2) as network:
        network.shell(manual_steps()[0])
        (network.work / "hosts").write_text("node1\nnode2\n")
        yield network


@pytest.fixture
def network(module_network):
    yield module_network
    module_network.steadmd.kill_runs()
    module_network.plug("node2", True)
    module_network.isolate_nodes(False)
    module_network.wait_until_clean()


def hosts_at_work(run):
    return {task["host"] for task in run.wait_for_step()["tasks"]}


def start_on_all(network):
    run = network.steadmd.start(busy_job(ENDLESS), *SPREAD)
    wait_for_replica(run)
    assert hosts_at_work(run) == {"host0", "node1", "node2"}
    return run


def test_the_steps_of_the_manual_run_recover_and_migrate(network):
    _, check, start, meddle = manual_steps()
    (network.work / "hosts").unlink()
    report = network.shell(check)
    assert re.findall(r"^(\S+) +ok +\d+ cores?, \w+, round trip", report, re.MULTILINE) == ["host0", "node1", "node2"]
    assert "same bytes" in report

    steadmd = network.steadmd
    run = steadmd.start(steadmd.write(busy_job(ENDLESS), start.split()[2]), *start.split()[3:], *SPREAD[2:],
                        out="argon.out")
    assert wait_for_replica(run)["tasks"][0]["host"] != "node1"
    assert "node2" in network.shell(meddle)
    assert run.wait_for_event("host-lost")["host"] == "node2"
    assert run.wait_for_event("recovered")
    assert [event for event in run.events("migrated") if (event["task"], event["to"]) == (0, "node1")]
    assert_same_results(*finish(run, busy_job))


@pytest.mark.long
def test_a_cut_cable_loses_the_host_which_ends_by_itself_and_returns(network):
    run = start_on_all(network)
    network.plug("node2", False)
    assert run.wait_for_event("recovered")["source"] == "replica"
    assert [event["host"] for event in run.events("host-lost")] == ["node2"]
    network.wait_until_clean("node2")
    network.plug("node2", True)
    run.wait_for(lambda: "node2" in hosts_at_work(run), "node2 to be used again")
    assert_same_results(*finish(run, busy_job))


def test_a_cut_between_two_workers_only_loses_one_of_their_hosts(network):
    run = start_on_all(network)
    network.isolate_nodes(True)
    run.wait_for_event("recovered")
    network.isolate_nodes(False)
    lost = run.events("host-lost")[0]
    assert lost["host"] in ("node1", "node2") and "do not arrive" in lost["message"]
    assert_same_results(*finish(run, busy_job))


@pytest.mark.long
def test_a_frozen_host_that_wakes_ends_and_corrupts_nothing(network):
    run = start_on_all(network)
    sleepers = network.machines["node1"].run_processes()
    send(sleepers, signal.SIGSTOP)
    run.wait_for_event("recovered")
    run.wait_for_step(run.wait_for_step()["step"] + 50)
    send(sleepers, signal.SIGCONT)
    run.wait_for(lambda: not set(sleepers) & set(network.machines["node1"].run_processes()), "them to end")
    assert {event["host"] for event in run.events("host-lost")} == {"node1"}
    assert_same_results(*finish(run, busy_job))


def test_other_machines_clean_up_after_a_killed_master(network):
    run = start_on_all(network)
    assert all(machine.run_processes() and machine.pvm_folders() for machine in network.machines.values())
    run.kill()
    network.wait_until_clean()
    assert "ssh" not in network.head.processes().values()


@pytest.mark.long
def test_a_master_that_loses_its_address_goes_on_alone_until_it_returns(network):
    run = start_on_all(network)
    network.head.sh(f"ip address del {network.head.address}/24 dev eth0")
    try:
        run.wait_for_event("recovered")
        run.wait_for(lambda: hosts_at_work(run) == {"host0"}, "the master to work alone")
    finally:
        network.head.sh(f"ip address add {network.head.address}/24 dev eth0")
    run.wait_for(lambda: len(hosts_at_work(run)) == 3, "the nodes to be used again")
    assert_same_results(*finish(run, busy_job))


def test_a_live_run_takes_in_an_ssh_alias_and_a_labelled_address(network):
    network.shell("printf 'Host second\\n HostName node2\\n' > ~/.ssh/config")
    (network.work / "aliases").write_text("second\n")
    run = network.steadmd.start(busy_job(ENDLESS), "--hostfile", "aliases", "--tasks", 2)
    run.wait_for_step()
    network.steadmd("add-host", run, "first ip=node1")
    states = {host["name"]: host["state"] for host in run.status()["hosts"]}
    assert states == {"host0": "up", "second": "up", "first": "up"}


def test_doctor_says_how_to_fix_each_host(network):
    (network.work / "faulty").write_text(
        "head\nnode1\nnameless\nstranger ip=10.77.0.3\nguest ip=node1 lo=nobody\nbare ip=node2 dx=/nowhere/pvmd\n")
    done = network.steadmd("doctor", "--hostfile", "faulty", expect=1)
    lines = dict(line.split(maxsplit=1) for line in done.stdout.splitlines() if not line.startswith(" "))
    remedies = {"head": "ok", "node1": "ok", "nameless": "ip=", "stranger": "accept its key", "guest": "ssh-copy-id",
                "bare": "install PVM"}
    assert {name: remedy in lines[name] for name, remedy in remedies.items()} == dict.fromkeys(remedies, True)
    assert "4 of 6 hosts" in done.stderr


def test_doctor_finds_a_firewall_that_lets_only_ssh_and_udp_pass(network):
    node = network.machines["node2"]
    rule = f"to {network.head.address} ipproto tcp sport 1024-65534 prohibit"
    node.sh(f"ip rule add {rule}")
    try:
        report = network.steadmd("doctor", "--hostfile", "hosts", expect=1).stdout
    finally:
        node.sh(f"ip rule del {rule}")
    assert re.search(r"^node1 +ok.*^node2 +FAULT .*let TCP and UDP pass", report, re.MULTILINE | re.DOTALL)
