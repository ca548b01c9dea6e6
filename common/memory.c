#include "common/memory.h"

#include <malloc.h>
#include <stdckdint.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, LARGE_BLOCK = 3 << 20 };

/* Never zero, for which the C library may return NULL. */
static size_t total_bytes(size_t count, size_t size)
{
    size_t bytes = 0;
    if (ckd_mul(&bytes, count, size))
        fatal("out of memory: cannot hold %zu items of %zu bytes", count, size);
    return bytes > 0 ? bytes : 1;
}

/* They save most faults and misses of the TLB. The advice covers the block's first and last page too, or it
 * would split the mapping, which realloc then could not move without a copy. */
static void prefer_huge_pages(void *block)
{
    size_t into_page = (uintptr_t)block % (size_t)getpagesize();
    madvise((char *)block - into_page, into_page + malloc_usable_size(block), MADV_HUGEPAGE);
}

static void *checked(void *memory, size_t bytes)
{
    if (memory == NULL)
        fatal("out of memory: cannot get %zu more bytes", bytes);
    if (bytes >= LARGE_BLOCK)
        prefer_huge_pages(memory);
    return memory;
}

void *allocate(size_t count, size_t size)
{
    size_t bytes = total_bytes(count, size);
    return checked(calloc(bytes, 1), bytes);
}

void *allocate_aligned(size_t count, size_t size)
{
    size_t bytes = total_bytes(count, size);
    void *memory = NULL;
    return checked(posix_memalign(&memory, CACHE_LINE, bytes) == 0 ? memory : NULL, bytes);
}

void *reallocate(void *old, size_t count, size_t size)
{
    size_t bytes = total_bytes(count, size);
    return checked(realloc(old, bytes), bytes);
}

char *text_from_list(const char *format, va_list arguments)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text, 1);
}

char *text_new(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_from_list(format, arguments);
    va_end(arguments);
    return text;
}

void *grow_array(void *old, size_t *capacity, size_t need, size_t size)
{
    if (need <= *capacity && old != NULL)
        return old;
    size_t roomy = *capacity + *capacity / 2 + 8;
    *capacity = need > roomy ? need : roomy;
    return reallocate(old, *capacity, size);
}
