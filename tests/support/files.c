#include "tests/support/files.h"

#include <check.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

enum { OPEN_FOLDERS = 16 };

static char *scratch_root;
/* Volatile, so that the paths stay reachable for the leak checker. */
static char **volatile paths;
static size_t path_count, path_capacity;

static const char *join(const char *folder, const char *name)
{
    GROW(paths, path_capacity, path_count + 1);
    paths[path_count] = text_new("%s/%s", folder, name);
    return paths[path_count++];
}

void scratch_begin(void)
{
    const char *temporary = getenv("TMPDIR");
    scratch_root = text_new("%s/steadmd-test-XXXXXX", temporary != NULL ? temporary : "/tmp");
    REQUIRE(mkdtemp(scratch_root) != NULL);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void scratch_end(void)
{
    nftw(scratch_root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(scratch_root);
}

const char *scratch_path(const char *name)
{
    static char *folder; /* Check forks for each test, so each makes its own */
    if (folder == NULL) {
        folder = text_new("%s/XXXXXX", scratch_root);
        ck_assert_ptr_nonnull(mkdtemp(folder));
    }
    return join(folder, name);
}

const char *scratch_bytes(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

const char *scratch_file(const char *name, const char *text)
{
    return scratch_bytes(name, text, strlen(text));
}

const char *source_path(const char *relative)
{
    return join(SOURCE_DIR, relative);
}

const char *shared_path(const char *relative)
{
    const char *folder = getenv("STEADMD_SHARED");
    return join(folder != NULL ? folder : source_path("../shared"), relative);
}

bool shared_is_present(const char *what)
{
    const char *folder = shared_path("reference");
    if (access(folder, R_OK) == 0)
        return true;
    fprintf(stderr, "SKIPPED %s: the outside files are not in %s\n", what, folder);
    return false;
}
