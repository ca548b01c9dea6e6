#include "common/units.h"

const struct units *units_of(enum unit_system system)
{
    static const struct units systems[UNITS_COUNT] = {
        [UNITS_LJ] = {"lj", 1, 1, 1, 0, "σ", "τ", "ε", "ε/k", "ε/σ³"},
        [UNITS_METAL] = {"metal", 8.617343e-5, 1.0364269e-4, 1.6021765e6, 1000, "Å", "ps", "eV", "K", "bar"},
        [UNITS_REAL] = {"real", 0.0019872067, 48.88821291 * 48.88821291, 68568.415, 1, "Å", "fs", "kcal/mol",
                        "K", "atm"},
    };
    return &systems[system];
}
