/* Allocation that cannot fail. Sizes are checked against the machine's memory before a run starts, so
 * running out later is fatal, and a worker's death is recovered from like any other. Release with free(). */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#include "common/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
/* Aligned to a cache line, and not zeroed. */
void *allocate_aligned(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *text_new(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *text_from_list(const char *format, va_list arguments) __attribute__((returns_nonnull));

/* Makes room for `need` elements, keeping the old ones. New ones are not zeroed. */
void *grow_array(void *old, size_t *capacity, size_t need, size_t size) __attribute__((returns_nonnull));
#define GROW(array, capacity, need) ((array) = grow_array(array, &(capacity), need, sizeof *(array)))

#endif
