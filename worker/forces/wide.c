#include "worker/forces/wide.h"

#include <stdlib.h>

#include "common/memory.h"

void wide_free(struct wide_forces *wide)
{
    free(wide->entry);
    free(wide->number);
}

void wide_clear(struct wide_forces *wide)
{
    while (wide->count > 0)
        wide->number[wide->entry[--wide->count].cluster] = 0;
}

void wide_fit(struct wide_forces *wide, size_t clusters)
{
    wide_clear(wide);
    if (clusters < wide->number_room)
        return;
    free(wide->number);
    wide->number_room = clusters + clusters / 8 + 1;
    wide->number = allocate(wide->number_room, sizeof *wide->number);
}

struct wide_force *wide_entry(struct wide_forces *wide, size_t cluster)
{
    if (wide->number[cluster] == 0) {
        GROW(wide->entry, wide->entry_room, wide->count + 1);
        wide->entry[wide->count++] = (struct wide_force){.cluster = cluster};
        wide->number[cluster] = (uint32_t)wide->count;
    }
    return &wide->entry[wide->number[cluster] - 1];
}
