/* The slots of a domain's copies, by id: a hash table with linear probing. All zeros is an empty one. */
#ifndef WORKER_SPHERES_DIRECTORY_H
#define WORKER_SPHERES_DIRECTORY_H

#include <stddef.h>
#include <stdint.h>

struct directory {
    struct listing {
        uint32_t id; /* 0 where it is empty */
        int32_t slot;
    } *listing;
    size_t count, room;
};

void directory_free(struct directory *directory);
/* 0 if the id is not listed. */
int32_t directory_find(const struct directory *directory, uint32_t id);
/* The id must not be listed. */
void directory_add(struct directory *directory, uint32_t id, int32_t slot);
/* The id must be listed. */
void directory_remove(struct directory *directory, uint32_t id);

#endif
