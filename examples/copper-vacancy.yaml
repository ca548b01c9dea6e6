# Copper's lattice constant and vacancy energy.
#
# The last row of thermo.csv gives a potential_energy E for 3,999 atoms. Take `edit` out and run again with
# another --out: expect lx / 10 = 3.6149 Å, and an energy E0 of about -3.5402 eV for each atom. With all of
# their digits, the vacancy's energy is E - 3999 E0 = 1.272 eV.

units: metal

atoms:
  lattice: fcc
  cells: [10, 10, 10]
  constant: 3.6            # a guess; the box relaxes
  species: Cu
  edit:
    - delete: {sphere: {centre: [0, 0, 0], radius: 0.5}}

potential: {type: eam, file: Cu_mishin1.eam.alloy}   # from Debian's lammps-data
precision: double          # the vacancy is a small difference of large energies

stages:
  - {type: minimize, force: 1.0e-6, steps: 10000, box: iso}

output:
  thermo: {every: 10}
