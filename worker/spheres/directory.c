#include "worker/spheres/directory.h"

#include <stdlib.h>

#include "common/memory.h"

enum { FIRST_ROOM = 64 };

static size_t home_of(const struct directory *directory, uint32_t id)
{
    return (id * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (directory->room - 1);
}

/* Where the id is, or would be put. */
static size_t place_of(const struct directory *directory, uint32_t id)
{
    size_t place = home_of(directory, id);
    while (directory->listing[place].id != id && directory->listing[place].id != 0)
        place = (place + 1) & (directory->room - 1);
    return place;
}

void directory_free(struct directory *directory)
{
    free(directory->listing);
    *directory = (struct directory){0};
}

int32_t directory_find(const struct directory *directory, uint32_t id)
{
    return directory->room > 0 ? directory->listing[place_of(directory, id)].slot : 0;
}

void directory_add(struct directory *directory, uint32_t id, int32_t slot)
{
    if (2 * ++directory->count > directory->room) {
        struct directory old = *directory;
        directory->room = old.room > 0 ? 2 * old.room : FIRST_ROOM;
        directory->listing = allocate(directory->room, sizeof *directory->listing);
        for (size_t k = 0; k < old.room; k++)
            if (old.listing[k].id != 0)
                directory->listing[place_of(directory, old.listing[k].id)] = old.listing[k];
        free(old.listing);
    }
    directory->listing[place_of(directory, id)] = (struct listing){id, slot};
}

void directory_remove(struct directory *directory, uint32_t id)
{
    size_t mask = directory->room - 1, hole = place_of(directory, id);
    /* Moves back each later listing that the hole would cut off from its home. */
    for (size_t next = (hole + 1) & mask; directory->listing[next].id != 0; next = (next + 1) & mask)
        if (((next - home_of(directory, directory->listing[next].id)) & mask) >= ((next - hole) & mask)) {
            directory->listing[hole] = directory->listing[next];
            hole = next;
        }
    directory->listing[hole] = (struct listing){0};
    directory->count--;
}
