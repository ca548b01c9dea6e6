"""Every kind of stage keeps its bytes through lost tasks, extension and branching."""

import numpy as np
import pytest

from harness import argon, assert_same_results

STEPS = 45  # no multiple of a coupling interval
BATH = {"temperature": 0.9, "steps": STEPS}
STAGES = [
    {"type": "minimize", "steps": STEPS, "force": 1e-12, "box": "aniso", "pressure": 1},
    BATH | {"type": "nvt", "temperature": [0.5, 1.5]},
    BATH | {"type": "nvt", "thermostat": "langevin", "thermostat_group": "slab"},
    BATH | {"type": "nvt", "thermostat": "nose-hoover", "timestep": 0.002, "freeze": "slab"},
    BATH | {"type": "npt", "pressure": 1, "thermostat": "nose-hoover"},
    BATH | {"type": "npt", "pressure": {"y": 1, "z": 2}, "deform": {"x": 0.1}},
    {"type": "nve", "steps": STEPS, "deform": {"z": -0.05}, "move": {"slab": [0.2, 0, 0]}},
]
OUTPUT = {"thermo": {"every": 4}, "trajectory": {"every": 20}, "rdf": {"every": 10, "bins": 20, "max": 3},
          "msd": {"every": 10}, "profile": {"every": 10, "bins": 4}}
LAST_STEP = STEPS * len(STAGES)


def study(stages=STAGES, **output):
    pairs = {"A-A": {"epsilon": 1, "sigma": 1}, "B-B": {"epsilon": 0.5, "sigma": 0.88}}
    return argon(atoms={"lattice": "fcc", "cells": 5, "density": 1.0, "species": {"A": 0.8, "B": 0.2}},
                 species={"B": {"mass": 2}}, groups={"slab": {"block": {"z": [0, 2]}}},
                 potential={"type": "lj", "cutoff": 2.5, "shift": True, "pairs": pairs},
                 stages=stages, output=OUTPUT | output)


@pytest.fixture(scope="module")
def calm(module_steadmd):
    run = module_steadmd.run(study(snapshot={"every": 25}), "--tasks", 1)
    assert run.summary["steps"] == LAST_STEP
    return run


@pytest.mark.parametrize("options", [("--tasks", 5), ("--tasks", 2, "--simd", "scalar")], ids=str)
def test_tasks_and_simd_change_nothing(steadmd, calm, options):
    assert_same_results(calm, steadmd.run(study(), *options))


@pytest.mark.parametrize("offset", [-22, 0, *(pytest.param(n, marks=pytest.mark.long) for n in (-44, -1))])
def test_a_kill_in_every_stage_or_at_every_boundary_changes_nothing(steadmd, calm, offset):
    """Snapshots are checkpoints too, so the run goes back to the middle of a stage, not to its start."""
    steps = [end + offset for end in range(STEPS, LAST_STEP + 1, STEPS) if end + offset < LAST_STEP]
    faults = [word for step in steps for word in ("--inject", f"kill-task:{step % 3}@{step}")]
    run = steadmd.run(study(snapshot={"every": 15}), "--tasks", 3, *faults)
    assert len(run.events("recovered")) == len(steps)
    assert_same_results(calm, run)


def test_a_run_extended_in_every_stage_and_at_every_boundary_has_the_bytes_of_a_whole_one(steadmd, calm):
    for count, stage in enumerate(STAGES):
        is_ramp = isinstance(stage.get("temperature"), list)
        for steps in [STEPS] if is_ramp else [23, STEPS]:
            job = study([*STAGES[:count], stage | {"steps": steps}])
            run = steadmd.run(job, "--tasks", 1 + steps % 3 // 2, out="grown.out")
            assert run.summary["steps"] == count * STEPS + steps
    assert_same_results(calm, run)


def test_a_ramp_that_has_begun_cannot_be_lengthened(steadmd):
    run = steadmd.run(study(STAGES[1:2]), "--tasks", 1)
    before = (run / "thermo.csv").read_bytes()
    assert "ramp" in steadmd.run(study([STAGES[1] | {"steps": 90}]), out=run.path, expect=2).stderr
    assert (run / "thermo.csv").read_bytes() == before


def snapshot(run, step):
    (path,) = [path for path in (run / "snapshots").iterdir() if int("".join(filter(str.isdigit, path.name))) == step]
    return path


@pytest.mark.parametrize("step", [25, 75, 150, 200, 225, 250])
def test_a_branch_replays_its_parent_with_more_output(steadmd, calm, step):
    job = {"units": "lj", "atoms": {"checkpoint": snapshot(calm, step)}, "output": {"thermo": {"every": 1}}}
    branch = steadmd.run(job, "--tasks", 2)
    assert (branch / "final.data").read_bytes() == (calm / "final.data").read_bytes()
    dense, sparse = branch.thermo, calm.thermo
    assert np.array_equal(dense["step"], np.arange(step, LAST_STEP + 1))
    shared = np.isin(dense["step"], sparse["step"])
    for name in ("time", "conserved", "pressure", "lx"):
        assert np.array_equal(dense[name][shared], sparse[name][sparse["step"] >= step])


def test_a_branch_tries_other_settings_from_the_same_state(steadmd, calm):
    job = {"units": "lj", "atoms": {"checkpoint": snapshot(calm, 200)},
           "stages": [{"type": "nvt", "steps": 300, "temperature": 3, "tau": 0.05}]}
    thermo, parent = steadmd.run(job).thermo, calm.thermo
    assert thermo["step"][[0, -1]].tolist() == [200, 500]
    assert thermo["total_energy"][0] == parent["total_energy"][parent["step"] == 200]
    assert thermo["temperature"][-1] == pytest.approx(3, rel=0.15)


def test_a_branch_may_repeat_a_group_but_not_redefine_it(steadmd):
    parent = steadmd.run(argon(3, 20, groups={"low": {"block": {"z": [0, 2], "x": [0, 3]}}}))
    atoms = {"checkpoint": max((parent / "checkpoints").glob("*.ckpt"))}

    def branch(groups, expect=0):
        job = argon(atoms=atoms, temperature=None, groups=groups, stages=[{"type": "nve", "steps": 9, "freeze": "low"}])
        return steadmd.run(job, expect=expect)

    repeated = branch({"low": {"outside": False, "block": {"x": [0.0, 3.0], "z": [0, 2]}}})
    assert_same_results(branch(None), repeated)
    assert "warning" not in repeated.stderr
    block = {"block": {"z": [0, 2], "x": [0, 3]}}
    for region in ({"block": {"z": [0, 2]}}, block | {"outside": True}, block | {"sphere": {"radius": 2}}):
        assert "already has a group `low`" in branch({"low": region}, expect=2).stderr
