/* What a stage does with groups, in terms of the bits of the atoms' groups column. */
#ifndef WORKER_ENSEMBLES_GROUPS_H
#define WORKER_ENSEMBLES_GROUPS_H

#include "common/job.h"

/* The atoms that are in all the groups of one mask, and in none of the other. */
struct selection {
    int32_t within, outside;
};

static inline int32_t driven_groups(const struct stage *stage)
{
    int32_t mask = 0;
    for (int group = 0; group < MAX_GROUPS; group++)
        mask |= (int32_t)stage->driven[group] << group;
    return mask;
}

/* The atoms that follow their forces. */
static inline struct selection free_atoms(const struct stage *stage)
{
    return (struct selection){.outside = driven_groups(stage)};
}

/* `groups` is NULL in a run that has none. */
static inline bool is_selected(struct selection selection, const int32_t *groups, size_t row)
{
    return groups == NULL ||
           ((groups[row] & selection.within) == selection.within && (groups[row] & selection.outside) == 0);
}

#endif
