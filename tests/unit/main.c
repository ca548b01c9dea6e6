#include <stdlib.h>

#include "tests/support/files.h"
#include "tests/unit/suites.h"

/* Only there to end a hang: a busy machine must not fail a test. */
enum { TIMEOUT_SECONDS = 300 };

static SRunner *runner;

TCase *suite_register(const char *name)
{
    Suite *suite = suite_create(name);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tests);
    if (runner == NULL)
        runner = srunner_create(NULL);
    srunner_add_suite(runner, suite);
    return tests;
}

int main(void)
{
    scratch_begin();
    srunner_run_all(runner, CK_ENV);
    scratch_end();
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
