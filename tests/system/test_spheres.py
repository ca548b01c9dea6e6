"""Hard spheres through the program: against mechanics and kinetic theory, and the same bytes after faults."""

import math

import numpy as np
import pytest

from harness import assert_same_results
from harness.faults import ENDLESS, finish


def spheres(cells, packing, stages, **changes):
    return {
        "units": "lj", "seed": 5, "temperature": 1, "timestep": 0.1,
        "atoms": {"lattice": "fcc", "cells": cells, "packing": packing, "species": "A"},
        "potential": {"type": "hard-spheres"}, "stages": stages, "output": {"thermo": {"every": 100}},
    } | changes


def nve(*steps):
    return [{"type": "nve", "steps": count} for count in steps]


def separations(x, periods):
    """Of every pair, by the nearest image. A period is infinite between walls."""
    r = x[:, None] - x
    return r - np.where(np.isfinite(periods), periods, 0) * np.rint(r / periods)


def deepest_overlap(frame):
    x, diameter, periods = frame["pos"], frame["diameter"], np.diag(frame.cell)
    deepest = -math.inf
    for i in range(1, len(x)):
        r = x[:i] - x[i]
        distance = np.linalg.norm(r - periods * np.rint(r / periods), axis=1)
        deepest = max(deepest, np.max((diameter[:i] + diameter[i]) / 2 - distance))
    return deepest


def textbook_dynamics(x, v, radius, mass, edges, walled, duration):
    """Moves x and v from event to event, with none of the engine's formulas. Returns the count of collisions, and
    the time integrals of the pressure tensor times the volume and of the force on each pair of walls."""
    periods, stress, pushes, collisions = np.where(walled, np.inf, edges), np.zeros((3, 3)), np.zeros(3), 0
    while duration > 0:
        r, w = separations(x, periods), v[:, None] - v
        a, b, c = (w * w).sum(2), (r * w).sum(2), (r * r).sum(2) - (radius[:, None] + radius) ** 2
        with np.errstate(invalid="ignore", divide="ignore"):
            pairs = np.where((b < 0) & (b * b > a * c), (-b - np.sqrt(b * b - a * c)) / a, np.inf)
            goal = np.where(v > 0, edges - radius[:, None], radius[:, None])
            walls = np.where(walled & (v != 0), (goal - x) / v, np.inf)
        wait = min(pairs.min(), walls.min(), duration, 0.02)
        x += v * wait
        stress += wait * (mass[:, None] * v).T @ v
        duration -= wait
        if wait == walls.min():
            i, axis = np.unravel_index(walls.argmin(), walls.shape)
            pushes[axis] += 2 * mass[i] * abs(v[i, axis])
            v[i, axis] *= -1
        elif wait == pairs.min():
            i, j = np.unravel_index(pairs.argmin(), pairs.shape)
            line = r[i, j] + w[i, j] * wait
            impulse = -2 / (1 / mass[i] + 1 / mass[j]) * line * (line @ w[i, j]) / (line @ line)
            v[i] += impulse / mass[i]
            v[j] -= impulse / mass[j]
            stress += np.outer(line, impulse)
            collisions += 1
    return collisions, stress, pushes


@pytest.mark.parametrize("boundary", [["periodic"] * 3, ["wall", "periodic", "wall"], ["periodic", "wall"]])
def test_motion_and_pressure_agree_with_the_textbook(steadmd, boundary):
    dimensions, masses, duration = len(boundary), {"A": 5.0, "B": 0.7}, 1.0
    run = steadmd.run(spheres(
        0, 0, nve(10), dimensions=dimensions, boundary=boundary,
        atoms={"random": 80, "packing": 0.2, "species": {"A": 0.5, "B": 0.5}},
        species={"A": {"mass": masses["A"], "diameter": 1.3}, "B": {"mass": masses["B"], "diameter": 0.8}},
        output={"trajectory": {"every": 10, "include": ["velocities"]}, "thermo": {"every": 10}},
    ))
    first, last = run.trajectory
    x, v, edges = first["pos"].copy(), first["vel"].copy(), np.diag(first.cell)
    walled = np.array([kind == "wall" for kind in boundary + ["open"]][:3])
    mass = np.array([masses[name] for name in first["species"]])
    collisions, stress, pushes = textbook_dynamics(x, v, first["diameter"] / 2, mass, edges, walled, duration)

    assert run.thermo["collisions"][-1] == collisions > 40
    apart = last["pos"] - x
    np.testing.assert_allclose(apart - edges * np.rint(apart / edges), 0, atol=1e-6)
    np.testing.assert_allclose(last["vel"], v, atol=1e-6)
    stress[walled, walled] = (pushes * edges / 2)[walled]
    for name in ("xx", "yy", "zz", "xy", "xz", "yz"):
        expected = stress["xyz".index(name[0]), "xyz".index(name[1])] / (edges.prod() * duration)
        assert run.thermo["p" + name][-1] == pytest.approx(expected, abs=1e-7)


def kolafa(packing):
    return (1 + packing + packing**2 - 2 / 3 * (packing**3 + packing**4)) / (1 - packing) ** 3


@pytest.mark.parametrize("packing, steps", [
    (0.1, 1000), (0.3, 500), *(pytest.param(packing, 3000, marks=pytest.mark.long)
                               for packing in (0.1, 0.2, 0.3, 0.4, 0.45)),
])
def test_pressure_and_collision_rate_follow_theory(steadmd, packing, steps):
    count, melting = 4000, steps // 10
    thermo = steadmd.run(spheres(10, packing, nve(melting, steps), output={"thermo": {"every": ENDLESS}})).thermo
    assert list(thermo["step"]) == [0, melting, melting + steps]
    compressibility = thermo["pressure"][-1] * thermo["volume"][-1] / (count * thermo["temperature"][-1])
    rate = 2 * np.diff(thermo["collisions"])[-1] / (count * np.diff(thermo["time"])[-1])
    enskog = 6 * (kolafa(packing) - 1) / math.sqrt(math.pi)
    print(f"packing {packing}: Z {compressibility:.4f} of {kolafa(packing):.4f}, rate {rate:.3f} of {enskog:.3f}")
    assert compressibility == pytest.approx(kolafa(packing), rel=0.003)
    assert rate == pytest.approx(enskog, rel=0.01)


@pytest.mark.long
def test_a_billion_collisions_leave_no_overlap_and_keep_the_energy(steadmd):
    job = spheres(10, 0.45, nve(180), timestep=100, output={"thermo": {"every": 1}, "trajectory": {"every": 10}})
    run = steadmd.start(job).wait(seconds=7200)
    thermo = run.thermo
    drift = np.max(np.abs(thermo["total_energy"] / thermo["total_energy"][0] - 1))
    overlap = max(map(deepest_overlap, run.trajectory))
    print(f"{thermo['collisions'][-1]:.4g} collisions: energy within {drift:.1e}, deepest overlap {overlap:.1e}")
    assert thermo["collisions"][-1] > 1e9
    assert drift < 1e-9
    assert overlap < 1e-9


def every_stage(steps, **potential):
    """A long box, so that a halo is only a part of it. Rows fall between checkpoints, and straddle stages."""
    return spheres([24, 4, 4], 0.3, [
        {"type": "grow", "packing": 0.4, "rate": 0.05},
        {"type": "nvt", "steps": 10, "temperature": [1, 2], "thermostat": "redraw"},
        {"type": "nve", "steps": steps, "output": {"msd": {"every": 20}, "rdf": {"every": 50, "bins": 20}}},
    ], species={"A": {"mass": 1, "polydispersity": 0.01}}, potential={"type": "hard-spheres"} | potential,
        output={"thermo": {"every": 7}, "trajectory": {"every": 40, "include": ["unwrapped"]}})


@pytest.fixture(scope="module")
def calm(module_steadmd):
    return module_steadmd.run(every_stage(50), "--tasks", 1)


@pytest.mark.parametrize("options, potential, event", [
    (["--tasks", 2], {"cells": "staggered"}, None),
    (["--tasks", 5, "--simd", "scalar"], {}, None),
    (["--tasks", 2, "--verify", 1], {}, None),
    (["--tasks", 2], {"cells": "plain", "spheres_per_cell": 1}, None),
    (["--tasks", 3, "--checkpoint-every", 0.001, "--inject", "kill-task:1@10", "--inject", "kill-task:0@25"], {},
     "task-lost"),
    (["--local-hosts", 3, "--tasks", 3, "--inject", "kill-host:host1@50"], {}, "host-lost"),
], ids=["staggered", "five-scalar-tasks", "verified", "no-lists", "lost-tasks", "lost-host"])
def test_tasks_grids_and_faults_change_nothing(steadmd, calm, options, potential, event):
    run = steadmd.run(every_stage(50, **potential), *options)
    assert event is None or run.events(event)
    assert run.summary["windows"] > 0
    assert_same_results(calm, run)


def test_a_migration_and_a_resume_change_nothing(steadmd):
    run = steadmd.start(every_stage(ENDLESS), "--local-hosts", 2, "--tasks", 2, "--balance", "off")
    source = run.wait_for_step(35)["tasks"][0]["host"]
    steadmd("migrate", run, 0, "host1" if source == "host0" else "host0")
    run.wait_for(lambda: run.wait_for_step()["tasks"][0]["host"] != source, "the task to move")
    assert_same_results(*finish(run, every_stage, more=10))


def test_a_lattice_whose_events_tie_gives_the_same_bytes(steadmd):
    signs = np.random.default_rng(1).choice([-1, 1], (24 * 4 * 4, 3))
    sites = 1.25 * np.array(list(np.ndindex(24, 4, 4)))
    lines = ["A " + " ".join(map(str, row)) for row in np.hstack([sites, signs])]
    header = 'Lattice="30 0 0 0 5 0 0 0 5" Properties=species:S:1:pos:R:3:vel:R:3 pbc="T T T"'
    (steadmd.folder / "ties.xyz").write_text("\n".join([str(len(lines)), header, *lines, ""]))
    job = spheres(0, 0, nve(100), atoms={"file": "ties.xyz"})
    del job["temperature"]
    one, five = (steadmd.run(job, "--tasks", tasks) for tasks in (1, 5))
    assert one.thermo["collisions"][-1] > 10 * len(lines)
    assert deepest_overlap(one.final) < 1e-9
    assert_same_results(one, five)


@pytest.mark.parametrize("cells, searched", [("plain", 27), ("staggered", 17)])
def test_the_summary_counts_the_cells_searched(steadmd, cells, searched):
    potential = {"type": "hard-spheres", "cells": cells, "spheres_per_cell": 2}
    summary = steadmd.run(spheres(6, 0.1, nve(10), potential=potential)).summary
    assert summary["cell_crossings"] > 0
    assert summary["cells_searched"] == searched * summary["cell_searches"]


def test_a_jam_stops_the_run_with_the_packing_reached(steadmd):
    job = spheres(0, 0, [{"type": "grow", "packing": 0.72, "rate": 0.1}], atoms={"random": 100, "species": "A"})
    assert "jammed at a packing of 0.6" in steadmd.run(job, expect=1).stderr
