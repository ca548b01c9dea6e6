/* The quantities of a thermo row: its columns after step, time and stage, without `collisions`. */
#ifndef MASTER_OUTPUT_THERMO_H
#define MASTER_OUTPUT_THERMO_H

#include "common/report.h"

enum { THERMO_QUANTITIES = 16 };

extern const char *const thermo_names[THERMO_QUANTITIES];
void thermo_quantities(const struct report *report, double out[THERMO_QUANTITIES]);

#endif
