"""Runs a case in LAMMPS. $LMP chooses the program."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .case import Case, Job, Outcome, temperatures
from .process import BenchError, Command, Process, call, last_match, program
from .sitting import Bench, Start

POTENTIALS = Path(os.environ.get("LAMMPS_POTENTIALS", "/usr/share/lammps/potentials"))
# Shared memory between ranks, loopback for start-up, no daemon for a lone rank, no pinning.
OPEN_MPI = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}
# mpirun still listens on every interface, so it gets a network namespace that has only loopback.
MPIRUN = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec mpirun "$@"', "mpirun"]
# The fastest accelerator on one thread.
SUFFIXES = {"lj": "opt", "morse": "opt", "eam": "opt", "tersoff": "omp"}
PACKAGES = {"opt": "OPT", "omp": "OPENMP"}
BOUNDARIES = {"periodic": "p", "open": "m", "wall": "f"}
STAGE_KEYS = {"type", "steps", "timestep", "output", "temperature", "thermostat", "tau", "pressure", "pressure_tau",
              "coupling", "deform", "force", "box"}


def boundaries(case: Case) -> list[str]:
    given = case.job.get("boundary", "periodic")
    return [*(given if isinstance(given, list) else [given] * case.dimensions), "periodic"][:3]


def potential_commands(case: Case, names: list[str]) -> Iterator[str]:
    potential = case.job["potential"]
    if potential["type"] == "lj":
        pairs = case.lj_pairs(names)
        yield f"pair_style lj/cut {max(pair['cutoff'] for pair in pairs.values())}"
        for switch in ("shift", "tail"):
            yield f"pair_modify {switch} {'yes' if potential.get(switch) else 'no'}"
        for (i, j), pair in pairs.items():
            yield f"pair_coeff {i + 1} {j + 1} {pair['epsilon']} {pair['sigma']} {pair['cutoff']}"
        return
    file = POTENTIALS / potential["file"]
    style = {".alloy": "eam/alloy", ".fs": "eam/fs"}.get(file.suffix, potential["type"])
    yield f"pair_style {style}"
    yield f"pair_coeff * * {file} {'' if style == 'eam' else ' '.join(names)}"


def setup_commands(case: Case, start: Start, read: str) -> Iterator[str]:
    yield f"units {case.job['units']}\ndimension {case.dimensions}"
    yield "boundary " + " ".join(BOUNDARIES[kind] for kind in boundaries(case))
    yield read
    yield from potential_commands(case, list(start.masses))
    yield f"neighbor {case.skin} bin"
    yield f"neigh_modify delay 0 every {f'{case.lists_every} check no' if case.unchecked else '1 check yes'}"
    yield "thermo_style custom step pe etotal temp press\nthermo_modify norm yes format float %.12g"


def barostat(stage: Job, tau: float) -> str:
    pressure = stage["pressure"]
    if isinstance(pressure, dict):
        return " ".join(f"{axis} {value} {value} {tau}" for axis, value in pressure.items())
    return f"{stage.get('coupling', 'iso')} {pressure} {pressure} {tau}"


def fixes(case: Case, stage: Job, timestep: float) -> Iterator[str]:
    """What moves the atoms in a stage: each is the rest of a `fix ID all` command."""
    if stage["type"] == "minimize":
        if stage.get("box", "fixed") != "fixed":
            yield f"box/relax {stage['box']} 0"
    elif stage["type"] == "nve":
        yield "nve"
    else:
        bath = "{} {} {}".format(*temperatures(stage), stage.get("tau", 100 * timestep))
        thermostat = stage.get("thermostat", "bussi")
        if stage["type"] == "npt":
            yield f"npt temp {bath} {barostat(stage, stage.get('pressure_tau', 1000 * timestep))}"
        elif thermostat == "nose-hoover":
            yield f"nvt temp {bath}"
        else:
            yield from ("nve", f"{'langevin' if thermostat == 'langevin' else 'temp/csvr'} {bath} 11")
    if "deform" in stage:
        yield "deform 1 " + " ".join(f"{axis} erate {rate}" for axis, rate in stage["deform"].items())
    for axis, kind in zip("xyz", boundaries(case)):
        if kind == "wall":
            yield f"wall/reflect {axis}lo EDGE {axis}hi EDGE"
    if case.dimensions == 2:
        yield "enforce2d"


def outputs(case: Case, output: Job) -> Iterator[tuple[str, str]]:
    """Pairs of commands: to begin an output, and to end it."""
    yield f"thermo {output.get('thermo', {}).get('every', 100)}", ""
    if frames := output.get("trajectory"):
        style = {"dump": "atom"}.get(kind := frames.get("format", "xyz"), kind)
        yield f"dump frames all {style} {frames['every']} frames.{kind}\ndump_modify frames sort id", "undump frames"
    if rdf := output.get("rdf"):
        beyond = rdf.get("max", 0) > case.job["potential"].get("cutoff", 0)
        reach = f"cutoff {rdf['max']}\ncomm_modify cutoff {rdf['max'] + case.skin}" if beyond else ""
        yield (f"compute rdf all rdf {rdf.get('bins', 200)} {reach}\n"
               f"fix rdf all ave/time {rdf['every']} 1 {rdf['every']} c_rdf[*] mode vector ave running",
               "unfix rdf\nuncompute rdf\ncomm_modify cutoff 0")
    if msd := output.get("msd"):
        yield (f"compute msd all msd com yes\nfix msd all ave/time {msd['every']} 1 {msd['every']} c_msd[4] file msd",
               "unfix msd\nuncompute msd")
    if profile := output.get("profile"):
        yield (f"compute bins all chunk/atom bin/1d {profile.get('axis', 'z')} lower {1 / profile.get('bins', 100)} "
               f"units reduced\nfix profile all ave/chunk {profile['every']} 1 {profile['every']} bins "
               "density/number temp ave running", "unfix profile\nuncompute bins")


def stage_commands(case: Case, stage: Job) -> Iterator[str]:
    if unknown := stage.keys() - STAGE_KEYS:
        raise BenchError(f"there is no translation of {', '.join(unknown)} for LAMMPS")
    timestep = (case.job | stage).get("timestep", 1)  # a minimisation needs none
    pairs = [(f"fix f{at} all {fix}", f"unfix f{at}") for at, fix in enumerate(fixes(case, stage, timestep))]
    pairs += outputs(case, case.job.get("output", {}) | stage.get("output", {}))
    yield f"timestep {timestep}"
    yield from (begin for begin, _ in pairs)
    if stage["type"] == "minimize":
        yield f"min_modify norm max\nminimize 0 {stage['force']} {stage['steps']} {10 * stage['steps']}"
    elif len(case.job["stages"]) == 1:
        yield f"run {case.warm_up} post no\nrun {case.steps - case.warm_up} pre no"
    else:
        yield f"run {stage['steps']}"
    yield from (end for _, end in pairs)


@functools.cache
def help_text(lmp: str, folder: Path) -> str:
    return call([lmp, "-h"], folder, variables=OPEN_MPI).output


def run_deck(bench: Bench, deck: str, cores: int = 1, suffix: str | None = None,
             watch_memory: bool = False) -> Process:
    """Two cores mean two ranks, or two threads in a build without MPI."""
    lmp = program("LMP", "lmp")
    build = help_text(lmp, bench.scratch)
    installed = last_match(r"Installed packages:\s+([A-Z0-9\s-]+)$", build).split()
    command: Command = [lmp, "-in", "deck", "-log", "none", "-nocite"]
    threads = 1
    if cores > 1 and "MPI STUBS" not in build:
        command = [*MPIRUN, "-np", cores, *command]
    elif cores > 1 and "OPENMP" in installed:
        suffix, threads = "omp", cores
    elif cores > 1:
        raise BenchError(f"{lmp} has neither MPI nor the OPENMP package, so it can use only one core")
    if suffix and PACKAGES[suffix] in installed:
        command = [*command, "-suffix", suffix]

    folder = bench.empty_folder()
    (folder / "deck").write_text(deck + "\n")
    process = call(command, folder, cores, OPEN_MPI | {"OMP_NUM_THREADS": str(threads)}, watch_memory)
    bench.peers.add("LAMMPS " + last_match(r"^LAMMPS \((.+)\)$", process.output))
    return process


def run(bench: Bench, case: Case, cores: int, watch_memory: bool) -> Outcome:
    start = bench.start(case)
    deck = list(setup_commands(case, start, f"read_data {start.folder}/final.data"))
    for stage in case.job["stages"]:
        deck += stage_commands(case, stage)
    process = run_deck(bench, "\n".join(deck), cores, SUFFIXES.get(case.job["potential"]["type"]), watch_memory)
    screen = process.output
    seconds, steps = last_match(r"^Loop time of (\S+ on \d+ procs for \d+)", screen).split()[::5]
    return Outcome(
        who="LAMMPS", atoms=start.atoms, steps=int(steps), loop_seconds=float(seconds), seconds=process.seconds,
        first_energy=float(re.findall(r"^ *0 +(\S+) +\S+ +\S+ +\S+ *$", screen, re.MULTILINE)[0]),
        memory=process.memory, output_seconds=float(last_match(r"^Output +\| +(\S+)", screen)),
    )
