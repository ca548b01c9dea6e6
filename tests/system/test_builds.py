"""Another compiler, with other flags, gives the same bytes. .ci/run makes that build."""

import os

import pytest

from harness import POTENTIALS, argon, assert_same_results

OTHER = os.environ.get("STEADMD_OTHER_BUILD")
pytestmark = pytest.mark.skipif(OTHER is None, reason="STEADMD_OTHER_BUILD names no second steadmd")
EVERY_OUTPUT = {"thermo": {"every": 10}, "trajectory": {"every": 50}, "rdf": {"every": 20}, "msd": {"every": 20}}


def crystal(lattice, constant, element, kind, file):
    return argon(
        units="metal", atoms={"lattice": lattice, "cells": [4, 4, 4], "constant": constant, "species": element},
        species=None, potential={"type": kind, "file": POTENTIALS / file}, temperature=3000, timestep=0.001,
    )


JOBS = {
    "lj": argon(output=EVERY_OUTPUT),
    "double": argon(precision="double"),
    "ensembles": argon(stages=[
        *({"type": "nvt", "steps": 50, "temperature": [1, 2], "thermostat": thermostat}
          for thermostat in ("bussi", "langevin", "nose-hoover")),
        {"type": "npt", "steps": 50, "temperature": 1, "pressure": 2},
        {"type": "minimize", "steps": 50, "force": 1e-3},
    ]),
    "tersoff": crystal("diamond", 5.431, "Si", "tersoff", "Si.tersoff"),
    "sw": crystal("diamond", 5.431, "Si", "sw", "Si.sw"),
    "eam": crystal("fcc", 3.615, "Cu", "eam", "Cu_mishin1.eam.alloy"),
    "spheres": argon(
        atoms={"lattice": "fcc", "cells": [5, 5, 5], "packing": 0.45, "species": "A"},
        species={"A": {"mass": 1, "diameter": 1}}, potential={"type": "hard-spheres"}, timestep=0.05,
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_the_other_build_gives_the_same_bytes(steadmd, name):
    assert_same_results(steadmd.run(JOBS[name]), steadmd.run(JOBS[name], "--tasks", 2, program=OTHER))
