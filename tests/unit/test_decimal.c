#include "aot/base/decimal.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/suite.h"

enum { SAMPLES = 20000 };

static int significant_digits(const char *text)
{
    int seen = 0, count = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        seen += *text != '.';
        if (*text != '.' && *text != '0')
            count = seen;
    }
    return count;
}

static bool reads_back(const char *text, double value, bool single)
{
    return (single ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

/* The C library's correctly rounded output is the reference. */
static void check_shortest(double value, bool single)
{
    if (!isfinite(value) || value == 0)
        return;
    char text[DECIMAL_MAX], other[400];
    int length = single ? decimal_from_float(text, (float)value) : decimal_from_double(text, value);
    if (length != (int)strlen(text) || !strpbrk(text, ".e") || !reads_back(text, value, single))
        ck_abort_msg("%a was written as %s", value, text);
    int digits = significant_digits(text);
    snprintf(other, sizeof other, "%.*e", digits - 1, value);
    if (reads_back(other, value, single) && strtold(other, NULL) != strtold(text, NULL))
        ck_abort_msg("%s is nearer than %s", other, text);
    snprintf(other, sizeof other, "%.*e", digits > 1 ? digits - 2 : 0, value);
    if (digits > 1 && reads_back(other, value, single))
        ck_abort_msg("%s is shorter than %s", other, text);
}

START_TEST(floats_are_c_literals)
{
    const struct {
        float value;
        const char *text;
    } cases[] = {
        {0, "0.0"},
        {-0.0f, "-0.0"},
        {1, "1.0"},
        {-2.5f, "-2.5"},
        {100, "100.0"},
        {0.0123f, "0.0123"},
        {1e-4f, "0.0001"},
        {1e-7f, "1e-7"},
        {16777216, "16777216.0"},
        {1e9f, "1e9"},
        {FLT_MAX, "3.4028235e38"},
        {FLT_TRUE_MIN, "1e-45"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        char text[DECIMAL_MAX];
        decimal_from_float(text, cases[i].value);
        ck_assert_str_eq(text, cases[i].text);
    }
}
END_TEST

START_TEST(doubles_are_c_literals)
{
    const struct {
        double value;
        const char *text;
    } cases[] = {
        {-0.0, "-0.0"},
        {0.30000000000000004, "0.30000000000000004"},
        {1e23, "1e23"},
        {DBL_MAX, "1.7976931348623157e308"},
        {-DBL_MIN, "-2.2250738585072014e-308"},
        {DBL_TRUE_MIN, "5e-324"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        char text[DECIMAL_MAX];
        decimal_from_double(text, cases[i].value);
        ck_assert_str_eq(text, cases[i].text);
    }
}
END_TEST

START_TEST(powers_of_two_and_their_neighbours)
{
    for (int power = FLT_MIN_EXP - FLT_MANT_DIG; power < FLT_MAX_EXP; power++) {
        float x = ldexpf(1, power);
        check_shortest(nextafterf(x, 0), true);
        check_shortest(x, true);
        check_shortest(nextafterf(x, INFINITY), true);
    }
    for (int power = DBL_MIN_EXP - DBL_MANT_DIG; power < DBL_MAX_EXP; power++) {
        double x = ldexp(1, power);
        check_shortest(nextafter(x, 0), false);
        check_shortest(x, false);
        check_shortest(nextafter(x, INFINITY), false);
    }
}
END_TEST

START_TEST(random_values)
{
    uint64_t seed = 1;
    for (int i = 0; i < SAMPLES; i++) {
        uint64_t bits = test_random(&seed);
        float single;
        double wide;
        memcpy(&single, &bits, sizeof single);
        memcpy(&wide, &bits, sizeof wide);
        check_shortest(single, true);
        check_shortest(wide, false);
        /* Short mantissas and large integers make exact ties. */
        check_shortest(ldexp((double)(bits >> 53), i % 60 - 30), true);
        check_shortest(ldexp((double)(bits >> 40), i % 12 - 4), true);
        check_shortest(ldexp((double)(bits >> 11), i % 12 - 4), false);
    }
}
END_TEST

TEST_MAIN("decimal", floats_are_c_literals, doubles_are_c_literals,
          powers_of_two_and_their_neighbours, random_values)
