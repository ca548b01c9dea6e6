# Liquid argon's structure and diffusion constant.
#
# Expect, in rdf.csv, a first peak of g = 2.85 at 3.7 Å. In msd.csv, the slope of msd against time is 6 D:
# about 1.5 Å²/ps, so D = 2.5e-5 cm²/s.

units: metal               # Å, ps, eV, K, bar

atoms:
  lattice: fcc
  cells: [12, 12, 12]
  density: 0.020713        # atoms per Å³
  species: Ar

potential:
  type: lj
  cutoff: 8.5
  shift: true
  pairs:
    Ar-Ar: {epsilon: 0.010341, sigma: 3.4}

temperature: 200
timestep: 0.01

stages:
  - {type: nvt, steps: 2000, temperature: 200}     # melt the crystal
  - {type: nvt, steps: 5000, temperature: 94.4}    # settle
  - type: nvt                                      # measure
    steps: 100000
    temperature: 94.4
    tau: 10                                        # a weak thermostat leaves the dynamics alone
    output:
      rdf: {every: 500, bins: 240, max: 12}
      msd: {every: 500}

output:
  thermo: {every: 100}
