# The Kob-Andersen mixture, cooled to a glass.
#
# Expect, in msd.csv after 100 time units, an msd_A of about 7 in the liquid (stage 3), and only 0.05 in the
# glass (stage 5), where each atom rattles in a cage. The structure changes far less: in rdf.csv the first peak
# of g_A-B grows from 4.1 to 6.2. The potential energy falls from -6.01 to -7.21 for each atom.

units: lj

atoms:
  lattice: fcc
  cells: [10, 10, 10]
  density: 1.2
  species: {A: 0.8, B: 0.2}

potential:
  type: lj
  shift: true
  pairs:                   # each cutoff is 2.5 sigma
    A-A: {epsilon: 1.0, sigma: 1.0, cutoff: 2.5}
    A-B: {epsilon: 1.5, sigma: 0.8, cutoff: 2.0}
    B-B: {epsilon: 0.5, sigma: 0.88, cutoff: 2.2}

temperature: 3.0
timestep: 0.005

stages:
  - {type: nvt, steps: 10000, temperature: 3.0, timestep: 0.002}   # melt
  - {type: nvt, steps: 10000, temperature: 1.0}
  - {type: nvt, steps: 20000, temperature: 1.0, output: &measure {msd: {every: 100}, rdf: {every: 500}}}
  - {type: nvt, steps: 200000, temperature: [1.0, 0.3]}
  - {type: nvt, steps: 20000, temperature: 0.3, output: *measure}

output:
  thermo: {every: 200}
