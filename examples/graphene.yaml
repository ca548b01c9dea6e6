# A graphene sheet, stretched at 300 K.
#
# Expect, in stage 2 of thermo.csv, a stress of -pxx that rises with the strain in lx. Its first slope is
# Young's modulus, 1.0 TPa (1e7 bar), and it softens, to 117 GPa at a strain of 20%. The sheet does not tear:
# this potential's cutoff makes overstretched bonds too strong.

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
  - {type: npt, steps: 80000, temperature: 300, pressure: {y: 0}, deform: {x: 0.005}}   # 20% in all

output:
  thermo: {every: 200}
  trajectory: {every: 4000}
