# Silicon, melted and then quenched to a glass.

units: metal

atoms: {lattice: diamond, cells: [6, 6, 6], constant: 5.431, species: Si}
potential: {type: sw, file: Si.sw}                   # from Debian's lammps-data

temperature: 3500
timestep: 0.002

stages:
  - {type: npt, steps: 10000, temperature: 3500, pressure: 0}           # melt
  - {type: npt, steps: 5000, temperature: [3500, 1800], pressure: 0}
  - type: npt                                                           # the liquid
    steps: 10000
    temperature: 1800
    pressure: 0
    output: {rdf: {every: 200, max: 8}}
  - {type: npt, steps: 300000, temperature: [1800, 300], pressure: 0}   # quench at 2.5 K/ps
  - type: npt                                                           # the glass
    steps: 10000
    temperature: 300
    pressure: 0
    output: {rdf: {every: 200, max: 8}}

output:
  thermo: {every: 500}
  trajectory: {every: 5000}
