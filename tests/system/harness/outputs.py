"""Reads what a run writes, with none of the program's own code."""

import csv
import itertools
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np

RESULT_SUFFIXES = {".csv", ".xyz", ".data", ".dump", ".dcd"}


def read_csv(path):
    """The columns by name, as arrays of floats where every field is a number, else of strings."""
    with open(path, newline="") as file:
        header, *rows = csv.reader(file)
    assert all(len(row) == len(header) for row in rows), f"{path} has a row of another length than its header"
    columns = {}
    for at, name in enumerate(header):
        fields = np.array([row[at] for row in rows], dtype=str)
        try:
            columns[name] = fields.astype(float)
        except ValueError:
            columns[name] = fields
    return columns


@dataclass
class Frame:
    """One frame of extended XYZ. `frame["pos"]` is a column, and `frame.info` has the comment line's keys."""

    info: dict
    columns: dict

    def __getitem__(self, name):
        return self.columns[name]

    @property
    def cell(self):
        """One edge vector in each row."""
        return np.array(self.info["Lattice"].split(), dtype=float).reshape(3, 3)


def read_xyz(path):
    """Every frame of an extended XYZ file."""
    frames = []
    with open(path) as file:
        for count in file:
            info = dict(word.partition("=")[::2] for word in shlex.split(next(file)))
            fields = np.array([line.split() for line in itertools.islice(file, int(count))])
            assert len(fields) == int(count), f"{path} ends inside a frame"
            layout = info["Properties"].split(":")
            columns = {}
            for name, kind, width in zip(layout[::3], layout[1::3], map(int, layout[2::3])):
                values, fields = fields[:, :width], fields[:, width:]
                values = values.astype({"R": float, "I": np.int64}.get(kind, str))
                columns[name] = values[:, 0] if width == 1 else values
            frames.append(Frame(info, columns))
    return frames


class Folder:
    """A run's folder, usable as a path. Each property reads its file afresh."""

    def __init__(self, path):
        self.path = Path(path)

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def __truediv__(self, name):
        return self.path / name

    @property
    def thermo(self):
        return read_csv(self / "thermo.csv")

    @property
    def final(self):
        (frame,) = read_xyz(self / "final.xyz")
        return frame

    @property
    def trajectory(self):
        return read_xyz(self / "trajectory.xyz")

    @property
    def summary(self):
        return json.loads((self / "summary.json").read_text())

    def events(self, kind=None):
        """The events so far, or those of one kind. A line that is still being written is left out."""
        log = self / "events.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [event for event in map(json.loads, lines) if kind in (None, event["event"])]


def result_files(folder):
    return {path.name: path for path in Path(folder).iterdir() if path.suffix in RESULT_SUFFIXES}


def assert_same_results(expected, *others):
    """Every folder has the same result files, with the same bytes."""
    wanted = result_files(expected)
    assert others and "thermo.csv" in wanted, "there is nothing to compare"
    for other in others:
        found = result_files(other)
        assert sorted(found) == sorted(wanted)
        for name in sorted(wanted, key=lambda name: name != "thermo.csv"):  # it tells best when the runs parted
            lines = itertools.zip_longest(*(files[name].read_bytes().split(b"\n") for files in (wanted, found)))
            for number, (want, got) in enumerate(lines, 1):
                if want != got:
                    raise AssertionError(f"line {number} differs:\n{wanted[name]}: {want!r:.400}\n"
                                         f"{found[name]}: {got!r:.400}")
