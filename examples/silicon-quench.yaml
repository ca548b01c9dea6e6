# Silicon, melted and then quenched to a glass.
#
# Expect, in rdf.csv, the first peak to sharpen from g = 2.2 at 2.50 Å in the liquid (stage 3) to 4.3 at 2.38 Å
# in the glass (stage 5). The glass lies 0.22 eV an atom above the crystal at 300 K. A quench this fast leaves
# each atom 4.4 neighbours within 2.9 Å, where real amorphous silicon has 4.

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
