/* For each own cluster, the clusters that have an atom within reach of one of its own; each pair once. It
 * takes a fifth of the memory of a list of atoms, and whole clusters load without gathering. */
#ifndef WORKER_POTENTIALS_MANYBODY_CLUSTER_LIST_H
#define WORKER_POTENTIALS_MANYBODY_CLUSTER_LIST_H

#include "worker/potentials/manybody/common.h"

/* A cluster's entries fill whole groups. The first is the cluster itself, which is repeated as padding. */
struct cluster_list {
    bool with_species;
    int32_t *entry;   /* offsets of clusters */
    int32_t *species; /* of each entry's four atoms, a byte each */
    uint32_t *first;  /* each own cluster's first group, then the number of groups */
    size_t clusters;
    size_t longest; /* the most entries of one cluster */
    real narrow_limit;

    size_t entry_room, species_room, first_room;
};

#define cluster_list_build KERNEL(cluster_list_build)
#define cluster_list_free KERNEL(cluster_list_free)
void cluster_list_build(struct cluster_list *list, struct domain *domain);
void cluster_list_free(struct cluster_list *list);

#endif
