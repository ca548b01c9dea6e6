#include "worker/spheres/table.h"

#include <stdint.h>
#include <sys/mman.h>

#include "common/error.h"

/* A mapping begins with its length. The table starts further into that page, at one of several offsets, so
 * that equal indices of different tables do not share a cache set. */
enum { HEAD = 4096, OFFSET_STEP = 128, OFFSETS = HEAD / OFFSET_STEP - 1 };

static size_t offset_of(const void *table)
{
    return (uintptr_t)table % HEAD;
}

static size_t *mapping_of(void *table)
{
    return (size_t *)((char *)table - offset_of(table));
}

void *table_grow(void *old, size_t count, size_t size)
{
    static thread_local size_t made;
    size_t length = count * size + HEAD;
    size_t offset = old != NULL ? offset_of(old) : OFFSET_STEP * (1 + made++ * 7 % OFFSETS);
    if (old != NULL && *mapping_of(old) >= length)
        return old;
    size_t *mapping = old != NULL
                          ? mremap(mapping_of(old), *mapping_of(old), length, MREMAP_MAYMOVE)
                          : mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        fatal("out of memory: %zu bytes for hard spheres", length);
    madvise(mapping, length, MADV_HUGEPAGE);
    *mapping = length;
    return (char *)mapping + offset;
}

void table_free(void *table)
{
    if (table != NULL)
        munmap(mapping_of(table), *mapping_of(table));
}
