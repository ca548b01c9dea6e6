/* What a potential may call during a build or a pass, apart from the exchanges in halo.c. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "worker/forces/patch.h"
#include "worker/forces/search_kind.h"

void domain_fail(struct domain *domain, const char *format, ...)
{
    struct patch *patch = patch_of(domain);
    if (patch->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(patch->failure.text, sizeof patch->failure.text, format, arguments);
    va_end(arguments);
    patch->failed = true;
}

static const char *cause_of_closeness(const struct engine_setup *setup)
{
    if (strcmp(setup->job->potential.type, "table") == 0)
        return setup->state->started ? "their table may begin too far out, or the timestep be too long"
                                     : "their table begins too far out, or they overlap in the structure";
    return setup->state->started ? "the timestep may be too long, or the potential too soft"
                                 : "they overlap in the structure, or its units or its box are wrong";
}

void domain_too_close(struct domain *domain, size_t i, size_t j)
{
    const int32_t a = domain->id[i], b = domain->id[j];
    if (a == b)
        domain_fail(domain, "atom %d is too close to its own periodic image; check the box and its units", a);
    else
        domain_fail(domain, "atoms %d and %d are too close for their force to be computed; %s", a < b ? a : b,
                    a < b ? b : a, cause_of_closeness(patch_of(domain)->setup));
}

void domain_add_wide(struct domain *domain, size_t i, size_t j, const double force[3])
{
    struct patch *patch = patch_of(domain);
    const bool mixed = patch->setup->job->precision == PRECISION_MIXED;
    const double limit = 0x1p24 * NARROW_SUM * (mixed ? 1 : FINER_FORCE);
    if (!(fabs(force[0]) < limit && fabs(force[1]) < limit && fabs(force[2]) < limit)) {
        domain_too_close(domain, i, j);
        return;
    }
    for (int c = 0; c < 3; c++) {
        const __int128 quanta = nearest_wide(force[c]);
        wide_entry(&patch->wide, i / CLUSTER)->axis[c][i % CLUSTER] += quanta;
        wide_entry(&patch->wide, j / CLUSTER)->axis[c][j % CLUSTER] -= quanta;
    }
}

struct candidates search_near(struct domain *domain, size_t cluster)
{
    const struct patch *patch = patch_of(domain);
    return patch->search_kind->near(patch->search, cluster);
}
