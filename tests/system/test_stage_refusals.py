"""Stages that cannot run, or that go wrong, say why."""

import re

import numpy as np
import pytest

from harness import argon, read_csv

NPT = {"type": "npt", "steps": 10, "temperature": 1, "pressure": 1}
FAR_AWAY = {"sphere": {"centre": [50, 50, 50], "radius": 1}}
LATTICE = argon()["atoms"]
REFUSED = {
    "barostat-on-open-axis": ({"boundary": ["periodic", "periodic", "open"], "stages": [NPT]}, "z axis is open"),
    "box-relaxed-at-wall": ({"boundary": "wall", "stages": [{"type": "minimize", "box": "iso"}]}, "x axis is walled"),
    "negative-temperature": ({"temperature": -1}, "temperature"),
    "negative-end-of-ramp": ({"stages": [NPT | {"temperature": [1, -1]}]}, "temperature"),
    "empty-group": ({"groups": {"nobody": FAR_AWAY}}, "no atom"),
    "empty-region": ({"atoms": LATTICE | {"edit": [{"delete": FAR_AWAY}]}}, "no atom"),
    "unknown-group": ({"stages": [NPT | {"freeze": "nobody"}]}, "no group `nobody`"),
    "deformed-and-held": ({"stages": [NPT | {"deform": {"y": 0.1}}]}, "y axis is both deformed and held"),
    "deformed-to-nothing": ({"stages": [{"type": "nve", "steps": 300, "deform": {"x": -1}}]}, "collapse at step 200"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_stage_is_refused_before_anything_is_written(steadmd, name):
    changes, cause = REFUSED[name]
    run = steadmd.run(argon(**changes), expect=2)
    assert re.search(rf"{run.run_file.name}:\d+: .*{cause}", run.stderr)
    assert not run.path.exists()


SOFT = {"type": "morse", "cutoff": 2.5, "pairs": {"Ar-Ar": {"d0": 1, "alpha": 0.3, "r0": 0.5}}}
FAILING = {
    "crushed": ({"potential": SOFT, "stages": [NPT | {"steps": 50_000, "pressure": 50}]}, "collapsed.*pressure"),
    "crushed-at-rest": ({"potential": SOFT, "stages": [{"type": "minimize", "box": "iso", "pressure": 50}]},
                        "collapsed.*pressure"),
    "squeezed": ({"stages": [{"type": "nve", "steps": 990, "deform": {"x": -0.2}}]}, "collapsed.*`deform`"),
    "torn": ({"stages": [NPT | {"steps": 50_000, "pressure": -20}]}, "grew without bound"),
}


@pytest.mark.parametrize("name", FAILING)
def test_a_box_that_collapses_or_bursts_stops_with_the_step_and_the_cause(steadmd, name):
    changes, cause = FAILING[name]
    run = steadmd.run(argon(3, **changes), "--tasks", 2, expect=1)
    assert re.search(rf"step \d+.*{cause}", run.stderr)
    assert run.summary["status"] == "failed"


def test_a_minimisation_that_does_not_converge_gives_the_force_reached_even_if_quiet(steadmd):
    job = argon(3, stages=[{"type": "nve", "steps": 50}, {"type": "minimize", "steps": 5}])
    run = steadmd.run(job, "--tasks", 2, "--quiet")
    assert run.stderr.startswith("warning: ") and run.stderr.count("\n") == 1
    (reached,) = re.findall(r"stage 2: the minimisation did not converge in 5 steps: the force reached is (\S+),",
                            run.stderr)
    assert float(reached) == pytest.approx(np.linalg.norm(run.final["forces"], axis=1).max(), rel=0.01)


def test_an_error_from_too_short_a_series_is_marked(steadmd):
    bath = {"type": "nvt", "temperature": 1.5}
    stages = [bath | {"steps": 100}, bath | {"steps": 200, "output": {"thermo": {"every": 1}}},
              bath | {"steps": 1000}, bath | {"steps": 30_000}]
    table = read_csv(steadmd.run(argon(2, stages=stages), "--tasks", 1) / "averages.csv")
    notes = table["note"][table["quantity"] == "potential_energy"]
    assert [notes[0], notes[1], notes[3]] == ["too short", "too short", ""]
