/* For readers that take a path. */
#ifndef TESTS_FUZZ_MEMORY_FILE_H
#define TESTS_FUZZ_MEMORY_FILE_H

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/memory.h"

/* The path of a file that holds these bytes until the next call. */
static inline const char *memory_file(const uint8_t *data, size_t size)
{
    static char *path;
    static int file;
    if (path == NULL) {
        file = memfd_create("input", 0);
        path = text_new("/proc/self/fd/%d", file);
    }
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    return path;
}

#endif
