"""Runs a periodic Lennard-Jones case in GROMACS. $GMX chooses the program."""

from __future__ import annotations

import itertools
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .case import Case, Outcome, temperatures
from .process import call, last_match, program
from .sitting import Bench, Start

# GROMACS's tolerances have units, so it runs reduced units as real argon.
SIGMA = 0.3405  # nm
EPSILON = 0.996  # kJ/mol
MASS = 39.948  # g/mol
TAU = SIGMA * (MASS / EPSILON) ** 0.5  # ps
KELVIN = EPSILON / 0.0083144626
BAR = EPSILON / SIGMA**3 * 16.6054
# What GROMACS 2026 picks for the `lj` case at its default verlet-buffer-tolerance. It is fixed because other
# versions pick other buffers from the same tolerance, some with ten times the drift.
LJ_LISTS_EVERY = 30
LJ_BUFFER = 0.051  # nm


def parameters(case: Case) -> dict[str, object]:
    (stage,) = case.job["stages"]
    output, potential = case.job["output"], case.job["potential"]
    cutoff = potential["cutoff"] * SIGMA
    thermo = output["thermo"]["every"]
    mdp: dict[str, object] = {
        "integrator": "md", "dt": case.job["timestep"] * TAU, "nsteps": case.steps, "continuation": "yes",
        "nstcalcenergy": thermo, "nstenergy": thermo, "nstlog": 0,
        "nstxout": output.get("trajectory", {}).get("every", 0), "nstlist": case.lists_every,
        "coulombtype": "cut-off", "rcoulomb": cutoff, "rvdw": cutoff,
        "vdw-modifier": "potential-shift" if potential.get("shift") else "none",
    }
    if case.unchecked:
        mdp |= {"nstlist": LJ_LISTS_EVERY, "verlet-buffer-tolerance": -1, "rlist": cutoff + LJ_BUFFER}
    if stage["type"] != "nve":
        mdp |= {"tc-grps": "System", "tau-t": 1, "ref-t": temperatures(stage)[0] * KELVIN}
        thermostat = stage.get("thermostat", "bussi")
        mdp |= {"integrator": "sd"} if thermostat == "langevin" else {
            "tcoupl": "v-rescale" if thermostat == "bussi" else thermostat}
    if stage["type"] == "npt":
        mdp |= {"pcoupl": "c-rescale", "tau-p": 10, "compressibility": 2e-4, "ref-p": stage["pressure"] * BAR}
    return mdp


def topology(case: Case, start: Start, counts: Counter[str]) -> Iterator[str]:
    names = list(start.masses)
    yield "[ defaults ]\n1 3\n[ atomtypes ]"
    pairs = case.lj_pairs(names)
    for at, (name, mass) in enumerate(start.masses.items()):
        yield f"{name} {mass * MASS} 0 A {pairs[at, at]['sigma'] * SIGMA} {pairs[at, at]['epsilon'] * EPSILON}"
    yield "[ nonbond_params ]"
    for (i, j), pair in pairs.items():
        if i != j:
            yield f"{names[i]} {names[j]} 1 {pair['sigma'] * SIGMA} {pair['epsilon'] * EPSILON}"
    for name in names:
        yield f"[ moleculetype ]\n{name} 0\n[ atoms ]\n1 {name} 1 {name} {name} 1 0"
    yield "[ system ]\nbench\n[ molecules ]"
    yield from (f"{name} {counts[name]}" for name in names)


def write_coordinates(start: Start, path: Path) -> Counter[str]:
    """In GROMOS-96 format, which keeps nine decimals, a species at a time. Returns how many each has."""
    counts: Counter[str] = Counter()
    with (start.folder / "final.xyz").open() as xyz, path.open("w") as out:
        out.write("TITLE\nbench\nEND\n")
        for block, column, unit in (("POSITION", 1, SIGMA), ("VELOCITY", 4, SIGMA / TAU)):
            out.write(block + "\n")
            counts.clear()
            for name in start.masses:
                row = f"{1:5} {name:5} {name:5}{1:7}" + "%15.9f" * 3 + "\n"
                xyz.seek(0)
                for line in itertools.islice(xyz, 2, None):
                    if (words := line.split(None, 7))[0] == name:
                        out.write(row % tuple(float(word) * unit for word in words[column:column + 3]))
                        counts[name] += 1
            out.write("END\n")
        xyz.seek(0)
        cell = last_match(r'Lattice="(.*?)"', xyz.readline() + xyz.readline()).split()
        out.write("BOX\n" + "".join(f"{float(cell[at]) * SIGMA:15.9f}" for at in (0, 4, 8, 1, 2, 3, 5, 6, 7)))
        out.write("\nEND\n")
    return counts


def run_input(bench: Bench, case: Case, start: Start, gmx: str) -> Path:
    system = bench.kept_folder("gromacs", start)
    if not (system / "topol.top").exists():
        counts = write_coordinates(start, system / "conf.g96")
        (system / "topol.top").write_text("\n".join(topology(case, start, counts)) + "\n")
    folder = bench.kept_folder("gromacs", case)
    if not (folder / "topol.tpr").exists():
        (folder / "grompp.mdp").write_text("".join(f"{key} = {value}\n" for key, value in parameters(case).items()))
        call([gmx, "grompp", "-c", system / "conf.g96", "-p", system / "topol.top"], folder)
    return folder / "topol.tpr"


def first_potential_energy(log: str) -> float:
    names, values = re.findall(r"^(.* Potential .*)\n(.*)$", log, re.MULTILINE)[0]
    width = 15
    return float(values.split()[names.index("Potential") // width]) / EPSILON


def run(bench: Bench, case: Case, cores: int, watch_memory: bool) -> Outcome:
    gmx = program("GMX", "gmx")
    start = bench.start(case)
    tpr = run_input(bench, case, start, gmx)
    folder = bench.empty_folder()
    # One domain for each core is as fast as threads that share a domain, and steadier.
    process = call([gmx, "mdrun", "-s", tpr, "-ntmpi", cores, "-ntomp", 1, "-nb", "cpu", "-pin", "off", "-noconfout",
                    "-resetstep", case.warm_up], folder, cores, watch_memory=watch_memory)

    log = (folder / "md.log").read_text()
    simd = last_match(r"^SIMD instructions:(.+)", log)
    build = f"GROMACS {last_match('^GROMACS version:(.+)', log)} ({simd})"
    if simd.startswith("SSE") and build not in bench.peers:
        print(f"bench: {gmx} uses only {simd}; set GMX to a build for this processor", file=sys.stderr)
    bench.peers.add(build)
    return Outcome(
        who="GROMACS", atoms=start.atoms, steps=case.steps - case.warm_up + 1,  # it also does the last step in full
        loop_seconds=float(last_match(r"^ +Time: +\S+ +(\S+)", log)), seconds=process.seconds,
        first_energy=first_potential_energy(log) / start.atoms, memory=process.memory,
    )
