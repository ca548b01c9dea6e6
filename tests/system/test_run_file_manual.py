"""The manual's pages on the run file say what the program does."""

import json
import re
import shutil

import jsonschema
import pytest
import yaml

from harness import POTENTIALS, SOURCE, argon

EXAMPLES = re.findall(r"```yaml\n(.*?)```", (SOURCE / "docs" / "run-file.md").read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def folder(module_steadmd):
    """With the files that the examples name."""
    if not POTENTIALS.is_dir():
        pytest.skip("needs LAMMPS's potential files (Debian: lammps-data)")
    carbide = argon(units="metal", species=None, steps=0, potential={"type": "tersoff", "file": "SiC.tersoff"},
                    atoms={"lattice": "diamond", "cells": 2, "constant": 4.36, "species": ["Si", "C"]})
    shutil.copy(module_steadmd.run(carbide) / "final.data", module_steadmd.folder / "start.data")
    parent = module_steadmd.run(argon(steps=20, output={"snapshot": {"every": 10}}))
    shutil.copy(min((parent / "snapshots").iterdir()), module_steadmd.folder / "parent.ckpt")


@pytest.mark.parametrize("number", range(len(EXAMPLES)))
def test_each_example_is_accepted_by_the_program_and_by_the_schema(module_steadmd, folder, number):
    job = yaml.safe_load(EXAMPLES[number])
    if "checkpoint" not in job.get("atoms", {}):
        job = yaml.safe_load(EXAMPLES[0]) | job
    assert "stage 1" in module_steadmd("check", module_steadmd.write(job)).stdout
    jsonschema.validate(job, json.loads(module_steadmd("schema").stdout))


def test_the_schema_takes_the_examples_and_no_unknown_key(steadmd):
    schema = json.loads(steadmd("schema").stdout)
    for path in (SOURCE / "examples").glob("*.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    for job in (argon(temprature=1), argon(steps=-1), argon(stages=[{"type": "nve", "steps": 1, "tua": 1}])):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(job, schema)


def test_the_key_reference_is_the_one_that_the_parser_prints(steadmd):
    assert steadmd("schema", "--markdown").stdout == (SOURCE / "docs" / "keys.md").read_text()
