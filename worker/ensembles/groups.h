/* What a stage does with groups, in terms of the bits of the atoms' groups column. */
#ifndef WORKER_ENSEMBLES_GROUPS_H
#define WORKER_ENSEMBLES_GROUPS_H

#include "common/job.h"

static inline int32_t driven_groups(const struct stage *stage)
{
    int32_t mask = 0;
    for (int group = 0; group < MAX_GROUPS; group++)
        mask |= (int32_t)stage->driven[group] << group;
    return mask;
}

#endif
