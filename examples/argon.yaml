# 13,500 Lennard-Jones atoms melt at constant energy.
#
#   steadmd run argon.yaml
#
# It takes a few seconds. In argon.out/thermo.csv, the temperature falls from 1.44 to about 0.70 as the
# crystal melts, and total_energy stays at about -4.17 for each atom.

units: lj                  # reduced units: epsilon, sigma and the mass are 1
seed: 1

atoms:
  lattice: fcc
  cells: [15, 15, 15]      # 4 atoms in each
  density: 0.8442
  species: Ar

species:
  Ar: {mass: 1.0}

potential:
  type: lj
  cutoff: 2.5
  shift: true              # the energy goes to zero at the cutoff
  pairs:
    Ar-Ar: {epsilon: 1.0, sigma: 1.0}

temperature: 1.44          # draws the first velocities
timestep: 0.005

stages:
  - {type: nve, steps: 10000}

output:
  thermo: {every: 100}
  trajectory: {every: 1000, format: xyz}
