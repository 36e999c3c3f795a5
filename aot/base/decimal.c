/* The numbers that round to a value form an interval. Scale it exactly by a power of ten so that
 * it holds a few integers, then drop digits while it still holds one. */
#include "aot/base/decimal.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Room for a 55-bit mantissa times 5^324, the largest product. */
enum { MAX_LIMBS = 28 };

/* A natural number, least significant limb first. */
typedef struct {
    int count;
    uint32_t limbs[MAX_LIMBS];
} Natural;

/* The number digits * 10^exponent. */
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

static int min(int a, int b)
{
    return a < b ? a : b;
}

static void multiply(Natural *n, uint32_t factor)
{
    uint64_t carry = 0;
    for (int i = 0; i < n->count; i++) {
        carry += (uint64_t)n->limbs[i] * factor;
        n->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry)
        n->limbs[n->count++] = (uint32_t)carry;
}

/* Returns whether there was a remainder. */
static bool divide(Natural *n, uint32_t divisor)
{
    uint64_t rest = 0;
    for (int i = n->count - 1; i >= 0; i--) {
        rest = rest << 32 | n->limbs[i];
        n->limbs[i] = (uint32_t)(rest / divisor);
        rest %= divisor;
    }
    return rest != 0;
}

static uint64_t limb(const Natural *n, int index)
{
    return index >= 0 && index < n->count ? n->limbs[index] : 0;
}

/* The 64 bits of n that start at bit `first`. */
static uint64_t bits_from(const Natural *n, int first)
{
    int index = first / 32, shift = first % 32;
    return limb(n, index) >> shift | (limb(n, index + 1) | limb(n, index + 2) << 32)
                                         << (32 - shift);
}

/* mantissa * 2^twos * 10^tens in quarters. An inexact result is made odd, so that it compares
 * with whole numbers and halves as the exact one would. */
static uint64_t scaled_quarters(uint64_t mantissa, int twos, int tens)
{
    static const uint32_t powers_of_five[] = {1,       5,        25,        125,       625,
                                              3125,    15625,    78125,     390625,    1953125,
                                              9765625, 48828125, 244140625, 1220703125};
    Natural n;
    n.limbs[0] = (uint32_t)mantissa;
    n.limbs[1] = (uint32_t)(mantissa >> 32);
    n.count = n.limbs[1] ? 2 : 1;
    twos += tens + 2;
    for (int left = tens; left > 0; left -= 13)
        multiply(&n, powers_of_five[min(left, 13)]);
    for (int left = twos; left > 0; left -= 31)
        multiply(&n, (uint32_t)1 << min(left, 31));
    bool inexact = false;
    for (int left = -tens; left > 0; left -= 13)
        inexact |= divide(&n, powers_of_five[min(left, 13)]);
    int dropped = twos < 0 ? -twos : 0;
    /* Powers of five are odd, so the mantissa alone tells whether the dropped bits are zero. */
    inexact |= dropped >= 64 || mantissa % ((uint64_t)1 << dropped) != 0;
    return bits_from(&n, dropped) | inexact;
}

/* floor(n * log10(2)) for |n| < 1600. */
static int floor_log10_of_power_of_two(int n)
{
    int32_t scaled = (int32_t)n * 78913;
    return (scaled < 0 ? scaled - 262143 : scaled) / 262144;
}

/* The shortest decimal that rounds to mantissa * 2^exponent, and of those the nearest. Below a
 * power of two the neighbouring value is half as far away. */
static Decimal shortest(uint64_t mantissa, int exponent, bool close_below)
{
    int twos = exponent - 2;
    int tens = -floor_log10_of_power_of_two(twos);
    uint64_t value = scaled_quarters(4 * mantissa, twos, tens);
    uint64_t below = scaled_quarters(4 * mantissa - (close_below ? 1 : 2), twos, tens);
    uint64_t above = scaled_quarters(4 * mantissa + 2, twos, tens);
    /* Ties round to even, so an odd mantissa does not own the interval's ends. */
    uint64_t low = (below + 3 + mantissa % 2) / 4;
    uint64_t high = (above - mantissa % 2) / 4;
    for (; (low + 9) / 10 <= high / 10; tens--) {
        low = (low + 9) / 10;
        high /= 10;
        value = value / 10 | (value % 10 != 0);
    }
    uint64_t nearest = (value + 1 + value / 4 % 2) / 4;
    return (Decimal){nearest < low ? low : nearest, -tens};
}

static int digit_count(uint64_t n)
{
    int count = 1;
    for (uint64_t bound = 10; bound <= n; bound *= 10)
        count++;
    return count;
}

/* Writes the last `count` digits of n before `end`, and returns the remaining ones. */
static uint64_t write_digits_before(char *end, uint64_t n, int count)
{
    for (; count > 0; count--, n /= 10)
        *--end = (char)('0' + n % 10);
    return n;
}

/* Writes n as `whole` digits and, if there are any, a point and `fraction` digits. */
static char *write_fixed(char *out, uint64_t n, int whole, int fraction)
{
    char *end = out + whole + (fraction ? 1 + fraction : 0);
    out[whole] = '.';
    write_digits_before(out + whole, write_digits_before(end, n, fraction), whole);
    return end;
}

static char *write_decimal(char *out, Decimal d)
{
    int count = digit_count(d.digits);
    int leading = count - 1 + d.exponent;
    if (leading >= -4 && leading < 9) {
        for (; d.exponent >= 0; d.exponent--)
            d.digits *= 10;
        return write_fixed(out, d.digits, leading < 0 ? 1 : leading + 1, -d.exponent);
    }
    out = write_fixed(out, d.digits, 1, count - 1);
    *out++ = 'e';
    if (leading < 0)
        *out++ = '-';
    uint64_t magnitude = (uint64_t)(leading < 0 ? -leading : leading);
    return write_fixed(out, magnitude, digit_count(magnitude), 0);
}

static int decimal_from_bits(char *out, uint64_t bits, int exponent_bits, int fraction_bits)
{
    uint64_t hidden_bit = (uint64_t)1 << fraction_bits;
    uint64_t fraction = bits % hidden_bit;
    int biased = (int)(bits >> fraction_bits) % (1 << exponent_bits);
    int subnormal_exponent = 2 - (1 << (exponent_bits - 1)) - fraction_bits;
    Decimal d = {0, 0};
    if (biased)
        d = shortest(hidden_bit + fraction, subnormal_exponent + biased - 1,
                     !fraction && biased > 1);
    else if (fraction)
        d = shortest(fraction, subnormal_exponent, false);
    out[0] = '-';
    char *end = write_decimal(out + (bits >> (exponent_bits + fraction_bits)), d);
    *end = '\0';
    return (int)(end - out);
}

int decimal_from_float(char out[DECIMAL_MAX], float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return decimal_from_bits(out, bits, 8, 23);
}

int decimal_from_double(char out[DECIMAL_MAX], double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return decimal_from_bits(out, bits, 11, 52);
}
