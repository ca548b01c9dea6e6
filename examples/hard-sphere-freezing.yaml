# Hard spheres freeze without any attraction.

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
  - {type: nve, steps: 30000}
  - {type: nve, steps: 1000, output: {rdf: {every: 10, max: 4}}}    # the crystal

output:
  thermo: {every: 100}
  trajectory: {every: 1000}
