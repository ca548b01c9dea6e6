/* Each test file adds its suite to the one test program. CK_RUN_SUITE=NAME runs a single suite. */
#ifndef TESTS_UNIT_SUITES_H
#define TESTS_UNIT_SUITES_H

#include <check.h>

/* Returns the suite's one case, to add tests to. */
TCase *suite_register(const char *name);

/* SUITE(box) { tcase_add_test(tests, wraps_at_the_face); } */
#define SUITE(name)                                                \
    static void fill_##name(TCase *tests);                         \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        fill_##name(suite_register(#name));                        \
    }                                                              \
    static void fill_##name(TCase *tests)

#endif
