/* Sorts the own atoms into columns of space, and cuts the columns into clusters. The order changes no result.
 * Time and memory follow the number of atoms, however they are spread. */
#ifndef WORKER_FORCES_SORTING_H
#define WORKER_FORCES_SORTING_H

#include <stddef.h>
#include <stdint.h>

struct patch;

struct sorting {
    double width; /* of a column, learnt from the last sort; 0 before the first */
    /* In the patch's workspace, during a sort. */
    uint64_t *scratch;
    uint32_t *order;
};

/* Reorders the rows, and sets the homes, the bounds and the number of the own clusters. */
void sort_into_clusters(struct patch *patch);

#endif
