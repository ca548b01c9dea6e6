/* Files for the unit tests. The paths live as long as the test. */
#ifndef TESTS_SUPPORT_FILES_H
#define TESTS_SUPPORT_FILES_H

#include <stddef.h>

/* A path in a folder of this test's own, where nothing is yet. */
const char *scratch_path(const char *name);
/* Writes such a file, and returns its path. */
const char *scratch_file(const char *name, const char *text);
const char *scratch_bytes(const char *name, const void *bytes, size_t size);

/* `relative` to the top of the source tree. */
const char *source_path(const char *relative);

/* Outside files with known answers are not ours to distribute, so they may be absent. In a SUITE:
 * if (shared_is_present("NIST energies")) tcase_add_test(...); says what it skips. */
bool shared_is_present(const char *what);
/* `relative` is such as "reference/nist-lj/lj-1.xyz". */
const char *shared_path(const char *relative);

/* For `main`: around all the tests. */
void scratch_begin(void);
void scratch_end(void);

#endif
