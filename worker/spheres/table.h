/* Large arrays in pages of their own. Those cost nothing until touched, go back to the system when freed, and
 * may be huge pages, which matters when a million spheres are read in no order. */
#ifndef WORKER_SPHERES_TABLE_H
#define WORKER_SPHERES_TABLE_H

#include <stddef.h>

/* `old` may be NULL. The table never shrinks, is aligned to 128 bytes, and is zero where it is new. */
void *table_grow(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void table_free(void *table); /* accepts NULL */

#define TABLE_GROW(table, count) ((table) = table_grow(table, count, sizeof *(table)))

#endif
