/* The main function of every unit test. Check's CK_* environment variables apply. */
#ifndef TESTS_UNIT_SUITE_H
#define TESTS_UNIT_SUITE_H

#include <check.h>
#include <stdint.h>
#include <stdlib.h>

#define TEST_MAIN(name, ...)                                           \
    int main(void)                                                     \
    {                                                                  \
        const TTest *tests[] = {__VA_ARGS__};                          \
        return run_suite(name, tests, sizeof tests / sizeof tests[0]); \
    }

static inline int run_suite(const char *name, const TTest *const *tests, size_t count)
{
    TCase *test_case = tcase_create(name);
    tcase_set_timeout(test_case, 120);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(test_case, tests[i]);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, test_case);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The next number of a repeatable sequence (Marsaglia's xorshift). Seed with anything but 0. */
static inline uint64_t test_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

#endif
