# Hard spheres freeze without any attraction.
#
# Expect, in thermo.csv, a pressure of 19.5 in the compressed fluid. It drops to about 13.5 within a few hundred
# steps when a crystal forms. The wait for that is a matter of chance, of the order of 1,000 steps.

units: lj

atoms: {random: 2000, species: A}   # points, which grow to their diameter in the first stage
species:
  A: {mass: 1, diameter: 1}
potential: {type: hard-spheres}

temperature: 1
timestep: 0.1              # only spaces the outputs: the motion is exact

stages:
  - {type: grow, packing: 0.55, rate: 0.02}
  - {type: nve, steps: 100, output: {rdf: {every: 10, max: 4}}}     # the fluid
  - {type: nve, steps: 10000}
  - {type: nve, steps: 1000, output: {rdf: {every: 10, max: 4}}}    # the crystal

output:
  thermo: {every: 100}
  trajectory: {every: 1000}
