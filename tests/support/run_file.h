/* Run files for the unit tests: 108 atoms of argon, and what a test changes of that.
 *
 * The changes come first in the file. A line of them replaces the top-level key that it begins with, and
 * "# KEY:" removes one. Paths are relative to the test's scratch folder. */
#ifndef TESTS_SUPPORT_RUN_FILE_H
#define TESTS_SUPPORT_RUN_FILE_H

#include "master/input/input.h"

#define HARD_SPHERES "potential: {type: hard-spheres}\n"
#define LJ_PAIR(pair) pair ": {epsilon: 1, sigma: 1}"
#define LJ_OF(pairs) "potential: {type: lj, cutoff: 2.5, pairs: {" pairs "}}\n"

bool try_run_file(const char *changes, struct input *out, struct error *err);
/* Fails the test if it is refused. */
struct input load_run_file(const char *changes);

#endif
