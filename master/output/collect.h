/* Puts a frame together from the parts that the tasks send. */
#ifndef MASTER_OUTPUT_COLLECT_H
#define MASTER_OUTPUT_COLLECT_H

#include "common/columns.h"

/* All zeros is an empty one. */
struct collection {
    struct columns atoms;
    size_t count; /* that have come */
};

/* `total` is the number of atoms in the run. If their ids are 1 to `total`, each goes straight to its row,
 * which saves a sort and a copy. False if the part is malformed. */
bool collection_add(struct collection *collection, struct reader *part, size_t total, bool ids_are_rows);
/* In order of id. NULL unless each of the `total` atoms has come once. */
const struct columns *collection_finish(struct collection *collection, size_t total);
/* Empties it for the next frame, and keeps its memory. */
void collection_reuse(struct collection *collection);

#endif
