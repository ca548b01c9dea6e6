#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { CACHE_LINE = 64 };

/* Never zero, for which the C library may return NULL. */
static size_t total_bytes(size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        fatal("out of memory: cannot hold %zu items of %zu bytes", count, size);
    return bytes > 0 ? bytes : 1;
}

static void *checked(void *memory, size_t bytes)
{
    if (memory == NULL)
        fatal("out of memory: cannot get %zu more bytes", bytes);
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

char *text_new(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text, 1);
}

void *grow_array(void *old, size_t *capacity, size_t need, size_t size)
{
    if (need <= *capacity && old != NULL)
        return old;
    size_t roomy = *capacity + *capacity / 2 + 8;
    *capacity = need > roomy ? need : roomy;
    return reallocate(old, *capacity, size);
}
