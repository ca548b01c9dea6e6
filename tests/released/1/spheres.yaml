units: lj
seed: 3
atoms: {lattice: fcc, cells: [3, 3, 3], packing: 0.3, species: A}
species: {A: {mass: 1, diameter: 1}}
potential: {type: hard-spheres}
temperature: 1
timestep: 0.05
stages:
  - {type: nve, steps: 60}
output:
  thermo: {every: 20}
  msd: {every: 20}
