# A copper nanowire, pulled until it yields.
#
# Expect, in thermo.csv, lz to shrink by 1.2% in stage 1. The stress in the wire is -pzz times 1.85, the
# cell's cross-section over the wire's. In stage 2 it rises with a modulus of about 50 GPa, to 7 GPa (70,000 bar)
# at a strain near 11%, and then halves as the wire slips. Colour the frames by energy to see the slip planes.

units: metal
boundary: [open, open, periodic]

atoms:
  lattice: fcc
  cells: [12, 12, 24]
  constant: 3.615
  species: Cu
  edit:
    - keep: {cylinder: {axis: z, centre: [21.69, 21.69, 0], radius: 18}}

potential: {type: eam, file: Cu_mishin1.eam.alloy}   # from Debian's lammps-data

temperature: 300
timestep: 0.004

stages:
  - {type: npt, steps: 10000, temperature: 300, pressure: {z: 0}}       # let the surface shorten the wire
  - {type: nvt, steps: 50000, temperature: 300, deform: {z: 0.001}}     # strain per ps: 20% in all

output:
  thermo: {every: 100}
  trajectory: {every: 2000, format: dump, include: [energy]}
