"""The dashboard and the report, in headless Chromium."""

import contextlib
import json
import re
import shutil

import numpy as np
import pytest

from harness import argon, read_csv
from harness.dashboard import ENDLESS, Browser, Server

SPECIES = ["Ar", "Kr"]
MARKUP = {"Ar": "<script>", "Kr": "<img/src=x/onerror=alert(1)>", "host0": "<u>host</u>"}
CLOSING_TAGS = "</script></pre></noscript><script>window.ran = true</script>"
STEP = "Number($('figures').querySelector('dd').firstChild.data.replace(/,/g, ''))"


@pytest.fixture(scope="module")
def browser():
    with Browser() as opened:
        yield opened


@pytest.fixture(scope="module")
def finished(module_steadmd):
    """With every output, and markup in the names of the run file and the folder."""
    job = argon(cells=4, steps=200, species={name: {"mass": 1} for name in SPECIES})
    job["atoms"]["species"] = dict.fromkeys(SPECIES, 0.5)
    job["potential"]["pairs"] = {f"{name}-{name}": {"epsilon": 1, "sigma": 1} for name in SPECIES}
    job["output"] |= {"trajectory": {"every": 50}, "rdf": {"every": 50, "max": 3}, "msd": {"every": 10}}
    text = module_steadmd.write(job).read_text() + f"# {CLOSING_TAGS}\n"
    return module_steadmd.run(module_steadmd.write(text, "<b>.yaml"), "--tasks", 2, out="<b>.out")


def covered(pixels):
    return pixels[..., 3] == 255


def shares_of_blue_and_orange(pixels):
    """The first two colours of the palette, among the pixels of atoms."""
    red, _, blue, _ = pixels[covered(pixels)].T
    return np.mean(blue > red + 20), np.mean(red > blue + 20)


def inject(browser, fault, target):
    browser.click("inject")
    browser.choose("[name=Fault]", fault)
    browser.choose("[name=Target]", target)


def test_a_live_run_is_shown_and_steered(steadmd, browser):
    job = argon(cells=6, steps=ENDLESS, output={"thermo": {"every": 500}})
    run = steadmd.start(job, "--local-hosts", 2, "--tasks", 2, "--balance", "off")
    run.wait_for_step()
    with Server(steadmd, run) as server:
        browser.open(server.address)
        first, step, caption = browser.pixels(), browser.run(STEP), browser.text("caption")
        assert covered(first).mean() > 0.2 and shares_of_blue_and_orange(first)[0] > 0.9
        browser.choose("#colour", "host")
        browser.wait(f"{STEP} > {step} && $('caption').textContent !== {json.dumps(caption)}")
        later = browser.pixels()
        assert np.any(covered(later) != covered(first)) and min(shares_of_blue_and_orange(later)) > 0.1

        inject(browser, "kill-host", "host0")
        browser.click("cancel")
        inject(browser, "kill-host", "host1")
        browser.click("confirm")
        browser.wait_for_text("events", run.wait_for_event("recovered")["message"])
        assert [event["host"] for event in run.events("host-lost")] == ["host1"]
        (lanes,) = browser.plotted("timeline")
        assert len(lanes["faults"]) > 0 and len(lanes["recoveries"]) > 0
        browser.wait(f"$('state').textContent === 'running' && {STEP} > {browser.run(STEP)}")

        browser.click("stop")
        browser.click("confirm")
        run.wait(expect=75)
        browser.wait_for_text("notice", "stopped")
        assert not browser.run("$('commands').checkVisibility()")
        assert browser.errors() == []
        requests = browser.requests()
        assert requests and all(address.startswith(f"http://127.0.0.1:{server.port}/") for address in requests)
    browser.wait_for_text("banner", "The connection")


@pytest.mark.long
def test_the_other_buttons_and_a_dead_master(steadmd, browser):
    run = steadmd.start(argon(steps=ENDLESS, output={"thermo": {"every": 500}}), "--tasks", 1, "--balance", "off")
    run.wait_for_step()
    with Server(steadmd, run) as server:
        browser.open(server.address)
        browser.click("drain")
        browser.click("confirm")
        browser.wait_for_text("outcome", "Refused")
        browser.click("add-host")
        browser.wait_for_text("events", run.wait_for_event("host-added")["message"])
        browser.click("migrate")
        browser.click("confirm")
        browser.wait_for_text("events", run.wait_for_event("migrated")["message"])
        browser.click("drain")
        browser.choose("[name=Host]", "host1")
        browser.click("confirm")
        run.wait_for_event("host-drained")
        browser.choose("#colour", "energy")
        browser.wait_for_text("legend", "potential energy (ε)")
        run.kill()
        browser.wait_for_text("notice", "The run is gone")


def assert_shows_the_results(browser, run):
    browser.wait("$('analysis').querySelectorAll('figure:not([hidden])').length === 2 && $('averages').rows.length")
    thermo, rdf, msd = run.thermo, read_csv(run / "rdf.csv"), read_csv(run / "msd.csv")
    assert np.array_equal(browser.plotted("thermo")[0]["temperature (ε/k)"],
                          np.c_[thermo["step"], thermo["temperature"]])
    shown_rdf, shown_msd = browser.plotted("analysis")
    assert np.array_equal(shown_rdf["all"], np.c_[rdf["r"], rdf["g"]])
    assert np.array_equal(shown_msd[SPECIES[0]], np.c_[msd["time"], msd[f"msd_{SPECIES[0]}"]])
    mean, error = map(float, browser.run("$('averages').rows[1].cells[2].textContent").strip(" *").split("±"))
    assert abs(mean - thermo["temperature"].mean()) < error / 10
    assert min(shares_of_blue_and_orange(browser.pixels())) > 0.25
    assert "Checkpointstep 200" in browser.text("figures")

    assert sorted(browser.run("[...$('legend').children].map(item => item.textContent)")) == sorted(SPECIES)
    assert browser.text("input") == run.run_file.read_text() and browser.text("name").startswith("<b>")
    assert browser.run("document.querySelectorAll('main script, main img, h1 b').length") == 0
    assert browser.run("document.title").startswith("<b>.yaml · ")
    assert browser.run("window.ran") is None and browser.errors() == []


def test_a_finished_run_is_plotted_sliced_and_played_back(steadmd, browser, finished):
    with Server(steadmd, finished) as server:
        browser.open(server.address)
        assert_shows_the_results(browser, finished)
        whole = covered(browser.pixels()).sum()
        browser.choose("#slice", 0.3)
        assert 0.2 * whole < covered(browser.pixels()).sum() < 0.8 * whole

        browser.choose("#source", "trajectory.xyz")
        browser.wait_for_text("caption", "step 0 ")
        browser.click("forward")
        browser.wait_for_text("caption", "step 50 ")
        browser.click("play")
        browser.wait("$('caption').textContent.includes('step 200 ') && $('play').textContent === 'Play'")
        browser.click("back")
        browser.wait_for_text("caption", "step 150 ")
        assert browser.errors() == []
        browser.driver.get("about:blank")


def test_markup_in_a_name_is_refused_or_shown_as_text(steadmd, browser, finished):
    job = finished.run_file.read_text().replace("Ar", MARKUP["Ar"])
    assert "`<script>` is no name" in steadmd.run(job, expect=2).stderr

    folder = shutil.copytree(finished, steadmd.folder / "edited.out", ignore=shutil.ignore_patterns("checkpoints"))
    for name in ("trajectory.xyz", "rdf.csv", "msd.csv", "status.json", "events.jsonl"):
        (folder / name).write_text(re.sub("|".join(MARKUP), lambda word: MARKUP[word[0]], (folder / name).read_text()))
    with Server(steadmd, folder) as server:
        browser.errors()
        browser.driver.get(server.address)
        browser.wait_for_text("cluster", MARKUP["host0"])
        browser.choose("#source", "trajectory.xyz")
        for name in SPECIES:
            browser.wait_for_text("legend", MARKUP[name])
        assert browser.run("document.querySelectorAll('main script, main img, main u').length") == 0
        assert browser.errors() == []
        browser.driver.get("about:blank")


def test_a_wrong_result_and_an_excluded_host_are_shown_as_faults(steadmd, browser, finished):
    folder, kinds = shutil.copytree(finished, steadmd.folder / "faulty.out"), ["mismatch", "host-excluded"]
    with open(folder / "events.jsonl", "a") as log:
        for seconds, kind in enumerate(kinds, 1):
            print(json.dumps({"time": finished.events()[-1]["time"] + seconds, "step": 200, "event": kind}), file=log)
    steadmd("report", folder)
    browser.open((folder / "report.html").as_uri())
    browser.wait_for_text("events", "mismatch")
    assert len(browser.plotted("timeline")[0]["faults"]) == 2
    assert browser.run("[...$('events').querySelectorAll('.bad')].map(item => item.textContent)") == kinds[::-1]


def test_a_report_stands_alone(steadmd, browser, finished):
    steadmd("report", finished)
    alone = steadmd.folder / "sent.html"
    shutil.move(finished / "report.html", alone)
    browser.open(alone.as_uri())
    assert_shows_the_results(browser, finished)
    assert finished.events("finished")[0]["message"] in browser.text("events")
    assert browser.requests() == [alone.as_uri()]
    assert "timestep: 0.005" in alone.read_text() and CLOSING_TAGS not in alone.read_text()


@pytest.mark.parametrize("flags", [(), pytest.param(["--disable-3d-apis"], marks=pytest.mark.long)])
def test_hard_discs_cover_their_true_share_of_the_box(steadmd, browser, flags):
    job = argon(steps=2, dimensions=2, boundary="wall", potential={"type": "hard-spheres"},
                atoms={"lattice": "square", "cells": [6, 6], "packing": 0.4, "species": "A"},
                species={"A": {"mass": 1, "diameter": 1.7}})
    run = steadmd.run(job, "--tasks", 1)
    steadmd("report", run)
    with Browser(*flags) if flags else contextlib.nullcontext(browser) as shown_in:
        shown_in.open((run / "report.html").as_uri())
        pixels = shown_in.pixels()
    discs = covered(pixels) & (pixels[..., 2] > pixels[..., 0] + 20)
    outline = np.flatnonzero((pixels[..., 3] > 40).mean(axis=1) > 0.5 * len(pixels) / len(pixels[0]))
    assert discs.sum() / np.ptp(outline) ** 2 == pytest.approx(0.4, abs=0.03)
