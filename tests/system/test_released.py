"""Run folders as each format version wrote them. They are never made again: every later release has to resume them.

tests/released/VERSION/ENGINE/ is `steadmd run ENGINE.yaml`, finished after 60 steps."""

import shutil

import pytest

from harness import SOURCE, assert_same_results

# Of the state after 200 steps.
DIGESTS = {
    "1/forces": "21db5058db6b23cb",
    "1/spheres": "f5763acf3345dd40",
}


@pytest.mark.parametrize("name", DIGESTS)
def test_a_released_run_folder_resumes_to_its_known_digest(steadmd, name):
    kept = SOURCE / "tests" / "released" / name
    shutil.copytree(kept, steadmd.folder / "old", copy_function=shutil.copyfile)
    for folder in ("old", "old/checkpoints"):
        (steadmd.folder / folder).chmod(0o700)  # an unpacked release may be read-only
    job = kept.with_suffix(".yaml").read_text()
    assert "is finished" in steadmd.run(job, out="old").stderr
    steadmd("verify", "old")
    steadmd("report", "old")

    longer = job.replace("steps: 60", "steps: 200")
    resumed = steadmd.run(longer, "--tasks", 2, out="old")
    assert resumed.summary["first_step"] == 60
    assert resumed.summary["digest"] == DIGESTS[name]
    assert_same_results(steadmd.run(longer), resumed)
