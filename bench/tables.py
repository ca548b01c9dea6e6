"""Every row of `make bench`. A row runs on one core unless its name says otherwise."""

from __future__ import annotations

from . import balance, dashboard, examples, files, gromacs, lammps, live, network, spheres
from .case import Case, Job
from .row import (LOOP_SECONDS, MASTER_MEMORY, MEGABYTES, MEMORY, SECONDS, Quantity, Row, beside, cost, steadmd, trial,
                  under)
from .systems import (ALLOYS, FLAT, LIQUID, LJ, LJ_500, LJ_MILLION, LJ_TEN_MILLION, MANY_BODY, MILLION_CELLS,
                      SHAPES, melt, surface)

GROUPS = {"core": ["headline", "many-body", "faults"],
          "wide": ["systems", "files", "checkpoints", "network", "scaling", "ten-million"]}
GROMACS, LAMMPS = [gromacs.run], [lammps.run]
STAGES: dict[str, Job] = {
    "bussi": {"type": "nvt", "temperature": 0.9},
    "nose-hoover": {"type": "nvt", "temperature": 0.9, "thermostat": "nose-hoover"},
    "langevin": {"type": "nvt", "temperature": 0.9, "thermostat": "langevin"},
    "npt": {"type": "npt", "temperature": 0.9, "pressure": 1.2},
}


def headline() -> list[Row]:
    return [
        beside("lj", LJ, GROMACS, 2.5),
        beside("lj-2-cores", LJ.staged(steps=8000), GROMACS, 2.2, cores=2),
        beside("lj-avx2", LJ, GROMACS, None, options=["--simd", "avx2"]),
        beside("lj-lammps", LJ.staged(steps=1000), LAMMPS, 2),
        beside("lj-1M", LJ_MILLION, GROMACS, 2.2),
        under(beside("lj-1M-memory", LJ_MILLION.staged(steps=40), GROMACS, None, quantity=MEMORY), 500),
        under(beside("lj-100-steps", LJ.staged(steps=100), [], None, quantity=SECONDS), 0.5),
    ]


def many_body() -> list[Row]:
    table = []
    for name, case in MANY_BODY.items():
        bar, double_bar = (6, 2) if name.startswith("eam") else (20, 7)
        short = case.staged(steps=100)
        million = case.sized(MILLION_CELLS[case.job["atoms"]["lattice"]], 2)
        table += [
            beside(name, case, LAMMPS, bar),
            beside(f"{name}-2-cores", case, LAMMPS, 0.85 * bar, cores=2),
            beside(f"{name}-melt", melt(case), LAMMPS, 0.7 * bar),
            *([beside(f"{name}-two-species", ALLOYS[name].staged(steps=100), LAMMPS, 0.7 * bar)]
              if name in ALLOYS else []),
            beside(f"{name}-surface", surface(short), LAMMPS, 0.7 * bar),
            beside(f"{name}-double", short.but(precision="double"), LAMMPS, double_bar),
            beside(f"{name}-1M-memory", million, LAMMPS, 1 / 1.5, quantity=MEMORY),
        ]
    return table


def ensembles() -> list[Row]:
    nve = LIQUID.staged(steps=3000)
    bars = {"bussi": 1.05, "nose-hoover": 1.05, "langevin": 1.2, "npt": 1.2}
    return [cost(f"{name}-cost-2-cores", nve.staged(**STAGES[name]), nve, "nve", bar, cores=2)
            for name, bar in bars.items()]


def systems() -> list[Row]:
    sparse = {"gas", "droplet", "wire", "cutoff-1.12"}  # where LAMMPS may be the faster
    short = LIQUID.staged(steps=500)
    frames = {kind: short.writing(trajectory={"every": 10, "format": kind}) for kind in ("xyz", "dump", "dcd")}
    return [
        beside("lj-500", LJ_500, GROMACS, 2),
        *(beside(name, case, GROMACS + LAMMPS if name in sparse else GROMACS, 2) for name, case in SHAPES.items()),
        beside("2-d", FLAT, LAMMPS, 2),
        beside("walls", short.but(boundary="wall", atoms=short.job["atoms"] | {"vacuum": dict.fromkeys("xyz", 1)}),
               LAMMPS, 2),
        *(beside(name, LIQUID.staged(**stage), GROMACS, 2) for name, stage in STAGES.items()),
        beside("deform", short.staged(**STAGES["bussi"], deform={"x": 0.01}), LAMMPS, 2),
        beside("minimize", LIQUID.sized(10, 20_000).staged(type="minimize", force=1e-2), LAMMPS, 2, quantity=SECONDS),
        beside("thermo-every-step", LIQUID.writing(thermo={"every": 1}), GROMACS, 2),
        beside("frames-xyz", frames["xyz"], LAMMPS, 2, quantity=SECONDS),
        beside("frames-dump", frames["dump"], LAMMPS, 2, quantity=SECONDS),
        beside("frames-dcd", frames["dcd"], GROMACS, 2, quantity=SECONDS),  # beside its own binary format
        beside("rdf", short.writing(rdf={"every": 10, "bins": 200, "max": 5}), LAMMPS, 2),
        beside("msd", short.writing(msd={"every": 10}), LAMMPS, 2),
        beside("liquid-2-cores", LIQUID.staged(steps=2000), GROMACS, 2, cores=2),
        beside("liquid-6-tasks-2-cores", LIQUID.staged(steps=2000), GROMACS, None, cores=2, options=["--tasks", 6]),
    ]


def scaling() -> list[Row]:
    def tenfold(name: str, large: Case, small: Case) -> list[Row]:
        bars: list[tuple[str, Quantity, float]] = [("time", SECONDS, 13), ("memory", MEGABYTES, 11)]
        return [cost(f"10x-{name}-{what}", large, small, "a tenth", bar, quantity=quantity, once=True)
                for what, quantity, bar in bars]

    def tasks(quantity: Quantity, what: str, bar: float) -> Row:
        many, few = (trial(steadmd("--tasks", count), LJ.sized(30, 200), quantity, 2, "2 tasks") for count in (20, 2))
        return Row(f"10x-tasks-{what}", quantity, many, [few], bar, cost=True, once=True)

    small = LJ.sized(8, 4000)
    return [
        *tenfold("atoms", LJ_MILLION, LJ_MILLION.sized(29, 100)),
        *tenfold("steps", small.staged(steps=40_000), small),
        *tenfold("frames", small.writing(trajectory={"every": 4}), small.writing(trajectory={"every": 40})),
        tasks(LOOP_SECONDS, "time", 13),
        tasks(MEGABYTES, "memory", 11),
    ]


def ten_million() -> list[Row]:
    return [
        under(beside("master-10M-memory", LJ_TEN_MILLION.staged(steps=2), [], None, quantity=MASTER_MEMORY), 200),
        beside("lj-10M", LJ_TEN_MILLION, GROMACS, 2, once=True),
    ]


def all_tables() -> dict[str, list[Row]]:
    return {
        "headline": headline(), "many-body": many_body(), "spheres": spheres.rows(),
        "staggering": spheres.staggering(), "ensembles": ensembles(),
        "examples": examples.rows(), "faults": live.fault_rows(), "systems": systems(), "files": files.rows(),
        "checkpoints": live.million_rows(), "dashboard": dashboard.rows(),
        "balance": balance.rows(), "network": network.rows(), "scaling": scaling(), "ten-million": ten_million(),
    }
