"""LAMMPS as the independent reference."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

POTENTIALS = Path(os.environ.get("LAMMPS_POTENTIALS", "/usr/share/lammps/potentials"))
# One process, with no MPI daemon and no search for a network.
LONE_RANK = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self", "OMPI_MCA_ess_singleton_isolated": "1",
             "OMP_NUM_THREADS": "1"}
COMPONENTS = ("pxx", "pyy", "pzz", "pxy", "pxz", "pyz")


def relative_rms(values, reference):
    """The RMS difference over the reference's RMS."""
    return np.linalg.norm(np.subtract(values, reference)) / np.linalg.norm(reference)


@dataclass
class Evaluation:
    """Energies are totals. Pressures are in the units' own, and tensors in the order of COMPONENTS."""

    energy: float
    kinetic_energy: float
    temperature: float
    pressure: float
    pressure_tensor: np.ndarray
    virial_pressure: np.ndarray  # the tensor without its kinetic part
    forces: np.ndarray  # in order of id, as are the atoms' energies
    atom_energies: np.ndarray


class Lammps:
    def __init__(self, folder):
        self.folder = Path(folder)

    def run(self, deck):
        """Runs an input script, and returns what it printed."""
        (self.folder / "lammps.in").write_text(deck + "\n")
        done = subprocess.run(
            ["lmp", "-in", "lammps.in", "-log", "none", "-nocite"], cwd=self.folder, env=os.environ | LONE_RANK,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
        )
        assert done.returncode == 0, f"LAMMPS failed:\n{done.stdout[-2000:]}"
        return done.stdout

    def thermo(self, deck):
        """Runs an input script, and returns the columns of its last thermo table under LAMMPS's headings."""
        lines = self.run(deck).rpartition("Loop time of")[0].rpartition("Mbytes\n")[2].splitlines()
        header, *rows = (line.split() for line in lines if not line.startswith("WARNING"))
        return dict(zip(header, np.array(rows, dtype=float).T))

    def evaluate(self, data_file, potential, units="lj", boundary="p p p", dimension=3):
        """Energy, pressure and forces of a data file, such as a run's final.data, under the `potential` commands."""
        virial = [f"c_virial[{at}]" for at in range(1, 7)]
        table = self.thermo(f"""
            units {units}
            dimension {dimension}
            boundary {boundary}
            read_data {data_file}
            {potential}
            neigh_modify one 10000
            compute virial all pressure NULL virial
            compute energy all pe/atom
            thermo_style custom pe ke temp press {" ".join([*COMPONENTS, *virial])}
            thermo_modify norm no format float %.17g
            dump forces all custom 1 lammps.forces fx fy fz c_energy
            dump_modify forces sort id format float %.17g
            run 0""")
        row = np.array([column[0] for column in table.values()])
        atoms = np.loadtxt(self.folder / "lammps.forces", skiprows=9, ndmin=2)
        return Evaluation(*row[:4], row[4:10], row[10:], atoms[:, :3], atoms[:, 3])
