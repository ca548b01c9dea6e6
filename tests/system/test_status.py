"""`steadmd status`: as text, as JSON, and in a terminal."""

import contextlib
import fcntl
import json
import os
import select
import shutil
import signal
import struct
import subprocess
import termios

import pytest

from harness import argon, wait_until
from harness.dashboard import ENDLESS


class Terminal:
    """`status --watch` in an emulated terminal."""

    def __init__(self, steadmd, folder, **env):
        pyte = pytest.importorskip("pyte", reason="needs a terminal emulator (Debian: python3-pyte)")
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        self.descriptor, inner = os.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        env = steadmd.env | {"TERM": "linux", "LC_ALL": "C.UTF-8", "LINES": "", "COLUMNS": ""} | env
        self.process = subprocess.Popen([steadmd.program, "status", folder, "--watch"], stdin=inner, stdout=inner,
                                        env=env)
        os.close(inner)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.descriptor)

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.descriptor, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
        self.process.send_signal(signal.SIGWINCH)

    def wait_for(self, condition):
        """Returns the screen's lines once they meet the condition."""
        def shown():
            with contextlib.suppress(OSError):  # the program has ended
                while select.select([self.descriptor], [], [], 0)[0]:
                    self.stream.feed(os.read(self.descriptor, 65536))
            lines = [line.rstrip() for line in self.screen.display]
            return condition(lines) and lines
        return wait_until(shown, "the screen")

    def wait_for_text(self, *texts):
        return self.wait_for(lambda lines: all(text in "\n".join(lines) for text in texts))


@pytest.fixture(scope="module")
def finished(module_steadmd):
    return module_steadmd.run(argon(steps=1200), "--local-hosts", 2, "--tasks", 2, "--inject", "kill-task:1@100",
                              "--checkpoint-every", 3600)


@pytest.fixture
def crowded(steadmd, finished):
    """The same run as if on 40 hosts, one of them with a name that would clear the screen."""
    folder = shutil.copytree(finished, steadmd.folder / "crowded.out")
    status = json.loads((folder / "status.json").read_text())
    names = ["\x1b[2Jnode", *(f"node{i}" for i in range(1, 40))]
    status["hosts"] = [status["hosts"][0] | {"name": name, "tasks": [i]} for i, name in enumerate(names)]
    status["tasks"] = [status["tasks"][0] | {"id": i, "host": name} for i, name in enumerate(names)]
    (folder / "status.json").write_text(json.dumps(status))
    return folder


def test_the_text_agrees_with_the_folder(steadmd, finished):
    text, status = steadmd("status", finished).stdout, finished.status()
    assert (status["state"], status["step"], status["steps"]) == ("finished", 1200, 1200)
    assert sum(task["atoms"] for task in status["tasks"]) == 500
    for words in ("finished", "500 atoms", "100%  step 1,200 of 1,200", "Checkpoint  step 1,200; 1 recovery", "host1",
                  finished.events("recovered")[0]["message"]):
        assert words in text
    assert steadmd("status", finished, "--watch").stdout.rstrip() == text.rstrip()


def test_a_dozen_checkpoints_do_not_hide_a_recovery(steadmd, finished):
    folder = shutil.copytree(finished, steadmd.folder / "saved.out")
    status = json.loads((folder / "status.json").read_text())
    status["events"] += [{"time": 0, "step": n, "event": "checkpoint", "message": f"saved no. {n}"} for n in range(12)]
    (folder / "status.json").write_text(json.dumps(status))
    text = steadmd("status", folder).stdout
    assert "recovered from" in text and "saved no. 11" in text and text.count("saved no.") == 1


def test_a_live_run_is_followed_in_a_terminal_and_in_a_pipe(steadmd):
    run = steadmd.start(argon(steps=ENDLESS, output={"thermo": {"every": 1000}}), "--tasks", 1)
    run.wait_for_step()
    pipe = subprocess.Popen([steadmd.program, "status", run, "--watch"], stdout=subprocess.PIPE, text=True,
                            env=steadmd.env)
    assert "running" in pipe.stdout.readline()
    with Terminal(steadmd, run) as terminal:
        before = terminal.wait_for_text("running", "steps/s", " left", "Checkpoint", "host0", "[|", "EVENT", "q quit")
        terminal.wait_for(lambda lines: lines[1] != before[1])
        steadmd("stop", run)
        terminal.wait_for_text("stopped", "resumes it")
        os.write(terminal.descriptor, b"q")
        assert terminal.process.wait() == 0
    piped = pipe.stdout.read()
    assert pipe.wait() == 0 and "stopped" in piped and "\x1b" not in piped


def test_many_hosts_scroll_and_the_view_follows_its_window(steadmd, crowded):
    assert "\x1b" not in steadmd("status", crowded).stdout
    with Terminal(steadmd, crowded) as terminal:
        lines = terminal.wait_for_text("?[2Jnode", "EVENT", "scroll")
        assert "finished" in lines[0] and len(lines[1]) == 80 and "node39" not in "".join(lines)
        os.write(terminal.descriptor, b"\x1b[6~" * 10)
        terminal.wait_for_text("39 node39")
        for columns, height in [(120, 80), (50, 12), (5, 2), (80, 24)]:
            terminal.resize(columns, height)
            terminal.wait_for(lambda lines: lines[-1].startswith("q qui") and (height < 3 or len(lines[1]) == columns))


@pytest.mark.parametrize("kind", ["host-lost", "mismatch", "host-excluded"])
def test_a_fault_is_shown_in_red(steadmd, finished, kind):
    folder = shutil.copytree(finished, steadmd.folder / "faulty.out")
    status = finished.status() | {"state": "running", "events": [{"time": 1, "step": 1, "event": kind}]}
    (folder / "status.json").write_text(json.dumps(status))
    with Terminal(steadmd, folder) as terminal:
        lines = terminal.wait_for_text(kind)
        (row,) = [row for row, line in enumerate(lines) if kind in line]
        assert terminal.screen.buffer[row][lines[row].index(kind)].fg == "red"


def test_a_terminal_that_cannot_draw_gets_text(steadmd, finished):
    with Terminal(steadmd, finished, TERM="dumb") as terminal:
        terminal.wait_for_text("finished", "EVENT")
        assert terminal.process.wait() == 0
