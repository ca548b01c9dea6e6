"""What `steadmd view` answers, and to whom."""

import json
import os
import random
import shutil
import socket
import stat
from pathlib import Path

import numpy as np
import pytest

from harness import argon, assert_same_results, read_xyz
from harness.dashboard import ENDLESS, Server

MOST_MEMORY = 200e6
MIXTURE = {
    "atoms": {"file": "start.xyz"},
    "species": {"A": {"mass": 1}, "B": {"mass": 2}},
    "potential": {"type": "lj", "cutoff": 2.5, "pairs": {"A-A": {"epsilon": 1, "sigma": 1},
                                                         "B-B": {"epsilon": 1, "sigma": 0.8}}},
}


def frames_as(kind):
    extras = {} if kind == "dcd" else {"include": ["velocities", "energy"]}
    return {"trajectory": {"every": 10, "format": kind} | extras}


@pytest.fixture(scope="module")
def runs(module_steadmd):
    """One run in each format: two species, gaps in the ids, and a tilted cell away from the origin."""
    cell, origin = np.array([[6, 0, 0], [1.5, 6, 0], [-1, 2, 6]]), np.array([-3, 1, 20])
    sites = (np.indices((5, 5, 5)).reshape(3, -1).T + 0.5) / 5 @ cell + origin
    lines = [f"{'BAA'[i % 3]} {x} {y} {z} {1000 - 7 * i}\n" for i, (x, y, z) in enumerate(sites)]
    (module_steadmd.folder / "start.xyz").write_text(
        f'125\nLattice="{" ".join(map(str, cell.flat))}" Origin="-3 1 20" Properties=species:S:1:pos:R:3:id:I:1\n'
        + "".join(lines))
    return {kind: module_steadmd.run(argon(steps=40, **MIXTURE, output=frames_as(kind)), "--tasks", 1)
            for kind in ("xyz", "dump", "dcd")}


@pytest.fixture(scope="module")
def server(module_steadmd, runs):
    with Server(module_steadmd, runs["xyz"]) as serving:
        yield serving


@pytest.fixture
def copy(steadmd, runs):
    """A finished run that a test may spoil."""
    return lambda kind="xyz": Path(shutil.copytree(runs[kind], steadmd.folder / f"{kind}.out"))


def test_it_listens_on_one_loopback_address_only(server):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", server.port))


def test_nothing_is_answered_without_the_token(steadmd, runs, server):
    with Server(steadmd, runs["xyz"]) as other:
        wrong = ["", "?token=", f"?token={other.token}", f"?token={server.token[:-1]}", f"?token={server.token}0",
                 "?token"]
    for path in ("/", "/status", "/thermo.csv", "/atoms", "/nothing"):
        assert [server.request(path + query).status for query in wrong] == [403] * len(wrong)
    assert server.request("/command", "POST", '{"command": "stop"}').status == 403


@pytest.mark.parametrize("headers, status", [
    ({}, 200),
    ({"Origin": "http://127.0.0.1:{}"}, 200),
    ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # through a tunnel
    ({"Origin": "http://other.invalid"}, 403),
    ({"Origin": "null"}, 403),
    ({"Origin": "http://127.0.0.1:1"}, 403),
    ({"Origin": "http://127.0.0.1:{}.other.invalid"}, 403),
    ({"Host": "other.invalid:{}"}, 403),
    ({"Host": "127.0.0.1.other.invalid:{}", "Origin": "http://127.0.0.1.other.invalid:{}"}, 403),
    ({"Host": "localhost:{}@other.invalid"}, 403),
    ({"Host": ""}, 403),
])
def test_host_and_origin_must_be_its_own(server, headers, status):
    headers = {name: value.format(server.port) for name, value in headers.items()}
    assert server.request(f"/?token={server.token}", **headers).status == status
    # The run has ended, so a command that is let through finds no master.
    assert server.command(headers, command="stop").status == (409 if status == 200 else 403)


def test_no_path_or_link_leads_out_of_the_folder(steadmd, copy):
    folder, outside = copy(), steadmd.folder / "outside.csv"
    outside.write_text('{"time": 1, "step": 1, "event": "private"}\n' * 2)
    for name in ("thermo.csv", "events.jsonl", "trajectory.xyz"):
        (folder / name).unlink()
        (folder / name).symlink_to(outside)
    os.mkfifo(folder / "msd.csv")
    with Server(steadmd, folder) as server:
        for path in ("/../outside.csv", "/%2e%2e/outside.csv", "/..%2foutside.csv", "/thermo.csv/../../outside.csv",
                     f"/{outside}", str(outside), "/final.xyz", "/checkpoints/"):
            assert server.request(f"{path}?token={server.token}").status in (400, 404), path
        assert [server.get(name) for name in ("thermo.csv", "events.jsonl", "trajectory.xyz", "msd.csv")] == [None] * 4
        private = steadmd.folder / "outside.json"
        private.write_text(json.dumps(json.loads(server.get("status")) | {"name": "private"}))
        (folder / "status.json").rename(folder / "kept.json")
        (folder / "status.json").symlink_to(private)
        assert server.get("status") is None
    (folder / "kept.json").replace(folder / "status.json")
    (folder / "report.html").symlink_to(outside)
    steadmd("report", folder)
    assert outside.read_text().count("private") == 2


def test_bad_requests_are_refused(server):
    token = f"token={server.token}"
    assert server.request(f"/command?{token}&command=stop").status == 405
    assert server.request(f"/status?{token}", "POST", "{}").status == 405
    assert server.request(f"/command?{token}", "POST", "stop").status == 400
    assert server.request(f"/command?{token}", "POST", "").status == 400
    for query in ("at=-1", "at=1e3", "at=99999999999999999999", "from=x", "to="):
        assert server.request(f"/trajectory.xyz?{token}&{query}").status == 400
    for command in ({"command": "peek"}, {"command": "add-host", "line": "localhost dx=/bin/true"},
                    {"command": "drain"}):
        assert server.command(**command).data == b"the dashboard has no such command"


def test_bad_usage_is_exit_2(steadmd, runs, server):
    assert "in use" in steadmd("view", runs["xyz"], "--port", server.port, expect=2).stderr
    assert "--port" in steadmd("view", runs["xyz"], "--port", 65536, expect=2).stderr
    for command in ("view", "report", "status"):
        assert str(steadmd.folder) in steadmd(command, steadmd.folder, expect=2).stderr
    assert not (steadmd.folder / "report.html").exists()


@pytest.mark.parametrize("kind", ["xyz", "dump", "dcd"])
def test_any_byte_of_a_frame_gives_that_frame(steadmd, runs, copy, kind):
    expected, name, folder = runs["xyz"].trajectory, f"trajectory.{kind}", copy(kind)
    with Server(steadmd, folder) as server:
        end = 0
        for frame in expected:
            facts, dots = server.picture(name, at=end)
            assert facts["start"] == end
            assert np.allclose(facts["cell"], frame.cell)
            assert np.allclose(dots["position"], frame["pos"] - [-3, 1, 20], atol=1e-5)
            names = facts.get("species", ["A", "B"])
            assert [names[int(index)] for index in dots["species"]] == list(frame["species"])
            if kind != "dcd":
                assert facts["step"] == int(frame.info["step"])
                assert np.allclose(dots["speed"], np.linalg.norm(frame["vel"], axis=1))
                assert np.allclose(dots["energy"], frame["energies"])
            start, end = int(facts["start"]), int(facts["end"])
            for at in [*range(start, start + 8), *random.Random(1).sample(range(start, end), 5), end - 2, end - 1]:
                assert server.picture(name, at=at)[0] == facts, at
        assert end == (folder / name).stat().st_size
        assert server.picture(name, at=2**62)[0] == facts

        for size in (end - 1, start + 200, start + 20, start + 4, start + 1):  # as while it is being written
            os.truncate(folder / name, size)
            assert server.picture(name, at=size - 1)[0]["end"] == start, size


@pytest.mark.parametrize("kind", ["xyz", "dump", "dcd"])
def test_damaged_files_do_not_end_the_server(steadmd, copy, kind):
    folder, chance = copy(kind), random.Random(2)
    with Server(steadmd, folder) as server:
        for name in (f"trajectory.{kind}", "thermo.csv"):
            whole = (folder / name).read_bytes()
            for _ in range(60):
                damaged = bytearray(whole[:chance.choice([len(whole), chance.randrange(400)])])
                for _ in range(chance.randrange(4)):
                    at = chance.randrange(400)
                    damaged[at:at + chance.randrange(9)] = chance.choice([b"", b"\n", b"\0", b"9" * 30, b"-1",
                                                                          b"\xff:"])
                (folder / name).write_bytes(damaged)
                server.get(name, at=chance.randrange(500))
        assert json.loads(server.get("status"))["state"] == "finished"


def test_an_ended_run_shows_its_last_state(runs, server):
    facts, dots = server.picture()
    final = runs["xyz"].final
    assert (facts["source"], facts["step"]) == ("checkpoint", 40)
    assert np.allclose(np.sort(dots["position"], axis=0), np.sort(final["pos"] - [-3, 1, 20], axis=0), atol=1e-5)
    assert server.get("thermo.csv") == b"whole\n" + (runs["xyz"] / "thermo.csv").read_bytes()


def test_a_million_rows_are_thinned_and_a_range_is_exact(steadmd, copy):
    folder = copy()
    (folder / "thermo.csv").write_text("step,x\n" + "".join(f"{2 * i},{i % 977}\n" for i in range(10**6)) + "2000000,1")

    def steps(**query):
        extent, header, *rows = server.get("thermo.csv", **query).decode().splitlines()
        values = np.array([row.split(",") for row in rows], dtype=int).reshape(-1, 2)
        assert header == "step,x" and np.all(values[:, 0] // 2 % 977 == values[:, 1])
        return extent, values[:, 0]

    with Server(steadmd, folder) as server:
        extent, all_over = steps()
        assert (extent, all_over[0], all_over[-1]) == ("part", 0, 1999998)  # the unfinished row is left out
        assert 1000 < len(all_over) < 50_000 and 0 < np.diff(all_over).min() and np.diff(all_over).max() < 200
        for low, high in [(0, 0), (1, 1), (777_777, 778_000), (1999990, 10**12), (5, 2), (10**12, 10**13)]:
            extent, found = steps(**{"from": low, "to": high})
            assert (extent, list(found)) == ("whole", list(range(low + low % 2, min(high, 1999998) + 1, 2)))


def test_a_frame_beyond_5_gb_is_found_without_reading_what_is_before(steadmd, copy):
    path = copy() / "trajectory.xyz"
    frames, last = path.read_bytes(), read_xyz(path)[-1]
    with path.open("r+b") as file:
        file.seek(5 * 10**9)  # a hole, which takes no space
        file.write(b"\n" + frames)
    with Server(steadmd, path.parent) as server:
        facts, dots = server.picture("trajectory.xyz", at=path.stat().st_size - 1)
        assert facts["start"] > 5e9 and np.allclose(dots["energy"], last["energies"])
        assert int(Path(f"/proc/{server.process.pid}/io").read_text().split()[1]) < 10e6
        assert server.peak_bytes() < MOST_MEMORY


def test_a_large_system_is_thinned(steadmd):
    job = argon(cells=30, steps=0, **MIXTURE, output=frames_as("dcd"))
    job["atoms"] = {"lattice": "fcc", "cells": [30] * 3, "density": 0.1, "species": {"A": 0.5, "B": 0.5}}
    run = steadmd.run(job, "--tasks", 1)
    with Server(steadmd, run) as server:
        saved, played = (np.unique(np.c_[dots["position"], dots["species"]].round(3), axis=0)
                         for _, dots in map(server.picture, ("atoms", "trajectory.dcd")))
    assert abs(len(saved) - 54_000) < 100 and np.allclose(saved, played, atol=2e-3)


def test_watching_a_run_changes_no_byte(steadmd):
    job = argon(cells=6, steps=ENDLESS, output={"thermo": {"every": 100}})
    watched = steadmd.start(job, "--tasks", 2)
    watched.wait_for_step()
    (control,) = (path for path in watched.path.iterdir() if path.is_socket())
    assert stat.S_IMODE(control.stat().st_mode) & 0o077 == 0
    with Server(steadmd, watched) as server:
        pictures = [server.picture(**query) for query in ({}, {"energy": 1}, {}, {"energy": 1})]
        assert server.command(command="stop").status == 200
    watched.wait(expect=75)
    for facts, dots in pictures:
        assert (facts["source"], len(dots), set(dots["task"])) == ("live", 864, {0, 1})
    assert pictures[0][0]["step"] < pictures[-1][0]["step"]
    assert -7 < pictures[-1][1]["energy"].mean() < -4

    job["stages"][0]["steps"] = watched.status()["step"] + 10
    assert_same_results(steadmd.run(job, "--tasks", 1), steadmd.run(job, out=watched.path))
