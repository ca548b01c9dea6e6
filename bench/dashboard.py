"""The dashboard in headless Chromium, which draws in software on the same two cores as the run."""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .case import Case
from .live import live
from .process import BenchError, Process, cores_to_use, started
from .row import MEGABYTES, SECONDS, SPEED, Reading, Row, Trial
from .sitting import Bench
from .systems import LJ, LJ_MILLION

SETTLING_SECONDS = 8
WATCHED_SECONDS = 20
# Reading a pixel back waits for the drawing to be done.
SECONDS_UNTIL = """return new Promise(done => setInterval(() => {
    const $ = id => document.getElementById(id);
    if ($('caption').textContent && %s && $('atoms').getContext('2d').getImageData(0, 0, 1, 1))
        done(performance.now() / 1000);
}, 10))"""


@contextlib.contextmanager
def chromium() -> Iterator[Any]:
    driver_path = shutil.which("chromedriver")
    if driver_path is None:
        raise BenchError("this row needs Chromium (Debian: chromium-driver and python3-selenium)")
    from selenium.webdriver.chrome import options, service, webdriver
    chosen: Any = options.Options()
    for flag in ("--headless=new", "--no-sandbox", "--enable-unsafe-swiftshader", "--window-size=1366,900",
                 "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        chosen.add_argument(flag)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores_to_use(2))
    try:
        with webdriver.WebDriver(service=service.Service(driver_path), options=chosen) as driver:
            yield driver
    finally:
        os.sched_setaffinity(0, allowed)


@contextlib.contextmanager
def viewing(bench: Bench, folder: Path, driver: Any) -> Iterator[Process]:
    with started([bench.steadmd, "view", folder], folder.parent, 2, log="address.txt") as server:
        while not server.output and server.popen.poll() is None:
            time.sleep(0.01)
        driver.get(server.output.strip())
        yield server


def first_picture(case: Case) -> Trial:
    """Of a live run, from the request for the page."""
    def take(bench: Bench) -> Reading:
        with chromium() as driver, live(bench, case, 2) as run:
            run.status_at(10)
            with viewing(bench, run.out, driver):
                return Reading("steadmd", driver.execute_script(SECONDS_UNTIL % "true"))
    return take


def huge_folder(bench: Bench) -> Path:
    """A real run's rows and frames, repeated to 1,000,000 rows and 5 GB."""
    folder = bench.kept_folder("huge") / "job.out"
    if not folder.exists():
        shutil.copytree(bench.run_once(LJ.staged(steps=100).writing(thermo={"every": 1}, trajectory={"every": 20})),
                        folder)
        row_count, size = (10**4, 5 * 10**7) if bench.trial else (10**6, 5 * 10**9)
        header, *lines = (folder / "thermo.csv").read_text().splitlines(keepends=True)
        with (folder / "thermo.csv").open("w") as table:
            table.write(header)
            table.writelines(f"{step},{lines[step % len(lines)].partition(',')[2]}" for step in range(row_count))
        frames = (folder / "trajectory.xyz").read_bytes()
        with (folder / "trajectory.xyz").open("ab") as trajectory:
            trajectory.writelines(frames for _ in range(size // len(frames)))
    return folder


def huge_files(memory: bool) -> Trial:
    """Until the atoms and the plots are drawn. The memory is the server's, after seeking all over the trajectory."""
    def take(bench: Bench) -> Reading:
        folder = huge_folder(bench)
        with chromium() as driver, viewing(bench, folder, driver) as server:
            seconds = driver.execute_script(SECONDS_UNTIL % "$('thermo-note').textContent")
            for place in range(11):
                driver.execute_script("const seek = document.getElementById('seek'); seek.value = arguments[0];"
                                      "seek.dispatchEvent(new Event('input'))", place / 10)
                time.sleep(0.1)
            server.note_memory(server.popen.pid)
            return Reading("steadmd", server.memory / 1e6 if memory else seconds)
    return take


def speed(watched: bool) -> Trial:
    def take(bench: Bench) -> Reading:
        with contextlib.ExitStack() as stack:
            run = stack.enter_context(live(bench, LJ, 2))
            run.status_at(10)
            if watched:
                stack.enter_context(viewing(bench, run.out, stack.enter_context(chromium())))
            time.sleep(SETTLING_SECONDS * bench.step_scale)
            before, start = run.status_at(0), time.monotonic()
            time.sleep(WATCHED_SECONDS * bench.step_scale)
            steps = run.status_at(0)["step"] - before["step"]
            seconds = time.monotonic() - start
        return Reading("steadmd, unwatched", steps * before["atoms"] / seconds / 1e6)
    return take


def rows() -> list[Row]:
    return [
        Row("first-picture", SECONDS, first_picture(LJ), value_bar=1),
        Row("first-picture-1M", SECONDS, first_picture(LJ_MILLION), value_bar=3),
        Row("huge-files-open", SECONDS, huge_files(memory=False), value_bar=2),
        Row("huge-files-memory", MEGABYTES, huge_files(memory=True), value_bar=200, once=True),
        Row("dashboard-open", SPEED, speed(watched=True), [speed(watched=False)], 1.03, cost=True),
    ]
