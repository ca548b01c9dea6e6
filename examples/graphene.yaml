# A graphene sheet, stretched until it tears.

units: metal
boundary: [periodic, periodic, open]

atoms:
  lattice: honeycomb       # one sheet, with the zigzag direction along x
  cells: [42, 24]
  constant: 2.492
  species: C
  vacuum: {z: 3.35}        # graphite's layer spacing, so that pressures come out as a solid's

potential: {type: tersoff, file: BNC.tersoff}        # from Debian's lammps-data

temperature: 600           # half of it goes into potential energy
timestep: 0.0005

stages:
  - {type: npt, steps: 40000, temperature: 300, pressure: {x: 0, y: 0}}
  - {type: npt, steps: 120000, temperature: 300, pressure: {y: 0}, deform: {x: 0.005}}   # 30% in all

output:
  thermo: {every: 200}
  trajectory: {every: 4000}
