/* Unit systems, with the meaning and the constants that they have in LAMMPS. */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

enum unit_system { UNITS_LJ, UNITS_METAL, UNITS_REAL, UNITS_COUNT };

struct units {
    const char *name;
    double boltzmann;    /* energy of one degree */
    double mv2_energy;   /* energy of unit mass times unit velocity squared */
    double pressure;     /* pressure of unit energy in unit volume */
    double femtoseconds; /* in the unit of time; 0 in reduced units */
    const char *length_name, *time_name, *energy_name, *temperature_name, *pressure_name;
};

const struct units *units_of(enum unit_system system);

#endif
