"""Times steadmd beside GROMACS and LAMMPS. `make bench` runs it; docs/benchmarks.md has the method."""
