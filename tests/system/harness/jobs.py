"""Run files, as dictionaries."""


def argon(cells=5, steps=100, **changes):
    """A melting Lennard-Jones crystal of 4 cells^3 atoms. A change replaces a top-level key; None removes it."""
    job = {
        "units": "lj",
        "seed": 1,
        "atoms": {"lattice": "fcc", "cells": [cells] * 3, "density": 0.8442, "species": "Ar"},
        "species": {"Ar": {"mass": 1.0}},
        "potential": {"type": "lj", "cutoff": 2.5, "shift": True, "pairs": {"Ar-Ar": {"epsilon": 1.0, "sigma": 1.0}}},
        "temperature": 1.44,
        "timestep": 0.005,
        "stages": [{"type": "nve", "steps": steps}],
        "output": {"thermo": {"every": 10}},
    }
    return {key: value for key, value in (job | changes).items() if value is not None}
