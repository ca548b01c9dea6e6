#include "worker/potentials/potential.h"

#include <string.h>

#include "common/memory.h"
#include "worker/simd/targets.h"

KERNEL_DECLARE(const struct potential_kind, lj);
KERNEL_DECLARE(const struct potential_kind, morse);
KERNEL_DECLARE(const struct potential_kind, table);
KERNEL_DECLARE(const struct potential_kind, eam);
KERNEL_DECLARE(const struct potential_kind, tersoff);
KERNEL_DECLARE(const struct potential_kind, sw);

static const struct {
    const char *type;
    const struct potential_kind *copy[SIMD_COUNT][2];
} POTENTIALS[] = {
    {"lj", KERNEL_COPIES(lj)},   {"morse", KERNEL_COPIES(morse)},     {"table", KERNEL_COPIES(table)},
    {"eam", KERNEL_COPIES(eam)}, {"tersoff", KERNEL_COPIES(tersoff)}, {"sw", KERNEL_COPIES(sw)},
};

const struct potential_kind *potential_find(const struct job *job, enum simd_level simd)
{
    for (size_t n = 0; n < COUNT_OF(POTENTIALS); n++)
        if (strcmp(POTENTIALS[n].type, job->potential.type) == 0)
            return POTENTIALS[n].copy[simd][job->precision];
    return NULL;
}
