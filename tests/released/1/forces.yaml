units: lj
seed: 3
atoms: {lattice: fcc, cells: [2, 2, 3], density: 0.8, species: {A: 0.75, B: 0.25}}
species: {A: {mass: 1}, B: {mass: 2}}
potential:
  type: lj
  cutoff: 2.5
  pairs: {A-A: {epsilon: 1, sigma: 1}, B-B: {epsilon: 0.5, sigma: 0.9}}
temperature: 1.2
timestep: 0.004
stages:
  - {type: npt, steps: 60, temperature: 1.2, pressure: 1, thermostat: nose-hoover}
output:
  thermo: {every: 20}
  trajectory: {every: 50, format: dcd}
  rdf: {every: 20, bins: 8}
  msd: {every: 20}
