# Copper's thermal expansion at zero pressure.
#
# Expect, in averages.csv, lx / 10 for stages 2, 4, 6 and 8 to be about 3.632, 3.644, 3.657 and 3.672 Å.
# That is an expansion of 1.7e-5 per kelvin near room temperature, as in experiment.

units: metal

atoms: {lattice: fcc, cells: [10, 10, 10], constant: 3.63, species: Cu}
potential: {type: eam, file: Cu_mishin1.eam.alloy}   # from Debian's lammps-data

temperature: 600           # half of it goes into potential energy
timestep: 0.004

stages:                    # each temperature is first reached, then measured
  - {type: npt, steps: 5000, temperature: 300, pressure: 0}
  - {type: npt, steps: 20000, temperature: 300, pressure: 0}
  - {type: npt, steps: 5000, temperature: 500, pressure: 0}
  - {type: npt, steps: 20000, temperature: 500, pressure: 0}
  - {type: npt, steps: 5000, temperature: 700, pressure: 0}
  - {type: npt, steps: 20000, temperature: 700, pressure: 0}
  - {type: npt, steps: 5000, temperature: 900, pressure: 0}
  - {type: npt, steps: 20000, temperature: 900, pressure: 0}

output:
  thermo: {every: 50}
