#include "runtime_crt/small_floats.h"

#include <float.h>

#include "runtime_crt/packed.h"
#include "tests/unit/suite.h"

/* A format as the ONNX specification describes it. */
typedef struct {
    float (*decode)(unsigned);
    unsigned (*encode)(float);
    unsigned sign_mask;
    int mantissa_bits, bias;
    float largest, overflow;
    enum { SIGNED_ZERO, UNSIGNED_ZERO } zero;
} Format;

#define WIDENED(name, type)                    \
    static float decode_##name(unsigned code)  \
    {                                          \
        return name##_to_f32((type)code);      \
    }                                          \
    static unsigned encode_##name(float value) \
    {                                          \
        return f32_to_##name(value);           \
    }

WIDENED(f16, uint16_t)
WIDENED(bf16, uint16_t)
WIDENED(f8e4m3fn, uint8_t)
WIDENED(f8e4m3fnuz, uint8_t)
WIDENED(f8e5m2, uint8_t)
WIDENED(f8e5m2fnuz, uint8_t)
WIDENED(f4e2m1, uint8_t)

static double value_of(const Format *f, unsigned code)
{
    int exponent = (int)(code >> f->mantissa_bits);
    double fraction = ldexp(code % (1u << f->mantissa_bits), -f->mantissa_bits);
    return exponent ? ldexp(1 + fraction, exponent - f->bias) : ldexp(fraction, 1 - f->bias);
}

static void check_same(float actual, float expected)
{
    if (isnan(expected) ? !isnan(actual) : f32_to_bits(actual) != f32_to_bits(expected))
        ck_abort_msg("got %a, expected %a", actual, expected);
}

static void check_rounds_to(const Format *f, float x, double nearest)
{
    float expected = nearest > f->largest ? f->overflow : (float)nearest;
    check_same(f->decode(f->encode(x)), expected);
    check_same(f->decode(f->encode(-x)), expected == 0 && f->zero == UNSIGNED_ZERO ? 0 : -expected);
}

/* Checks every code, and both sides of every rounding boundary. */
static void check_format(const Format *f)
{
    unsigned code = 0;
    for (; value_of(f, code) <= f->largest; code++) {
        double value = value_of(f, code), next = value_of(f, code + 1);
        float middle = (float)((value + next) / 2);
        check_same(f->decode(code), (float)value);
        check_same(f->decode(code | f->sign_mask),
                   code == 0 && f->zero == UNSIGNED_ZERO ? NAN : -(float)value);
        check_rounds_to(f, (float)value, value);
        check_rounds_to(f, nextafterf(middle, 0), value);
        check_rounds_to(f, middle, code % 2 ? next : value);
        check_rounds_to(f, nextafterf(middle, INFINITY), next);
    }
    for (const uint32_t first = code; code < f->sign_mask; code++) {
        float expected = code == first ? f->overflow : NAN;
        check_same(f->decode(code), expected);
        check_same(f->decode(code | f->sign_mask), -expected);
    }
    check_rounds_to(f, FLT_TRUE_MIN, 0);
    check_rounds_to(f, FLT_MAX, INFINITY);
    check_rounds_to(f, INFINITY, INFINITY);
    if (!isfinite(f->overflow)) {
        check_rounds_to(f, f32_from_bits(0x7f800001), NAN);
        check_rounds_to(f, f32_from_bits(0x7fffffff), NAN);
    }
}

START_TEST(sixteen_bit_formats)
{
    check_format(&(Format){decode_f16, encode_f16, 0x8000, 10, 15, 65504, INFINITY, SIGNED_ZERO});
    check_format(
        &(Format){decode_bf16, encode_bf16, 0x8000, 7, 127, 0x1.fep127f, INFINITY, SIGNED_ZERO});
}
END_TEST

START_TEST(eight_bit_formats)
{
    const Format formats[] = {
        {decode_f8e4m3fn, encode_f8e4m3fn, 0x80, 3, 7, 448, NAN, SIGNED_ZERO},
        {decode_f8e4m3fnuz, encode_f8e4m3fnuz, 0x80, 3, 8, 240, NAN, UNSIGNED_ZERO},
        {decode_f8e5m2, encode_f8e5m2, 0x80, 2, 15, 57344, INFINITY, SIGNED_ZERO},
        {decode_f8e5m2fnuz, encode_f8e5m2fnuz, 0x80, 2, 16, 57344, NAN, UNSIGNED_ZERO},
    };
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++)
        check_format(&formats[i]);
}
END_TEST

START_TEST(four_bit_format_saturates)
{
    check_format(&(Format){decode_f4e2m1, encode_f4e2m1, 0x8, 1, 1, 6, 6, SIGNED_ZERO});
    ck_assert_uint_eq(f32_to_f4e2m1(f32_from_bits(0x7fc00000)), 0x8);
}
END_TEST

START_TEST(exponent_only_format)
{
    for (int code = 0; code < 255; code++) {
        float value = ldexpf(1, code - 127);
        check_same(f8e8m0_to_f32((uint8_t)code), value);
        ck_assert_int_eq(f32_to_f8e8m0(value), code);
        ck_assert_int_eq(f32_to_f8e8m0(nextafterf(1.5f * value, 0)), code);
        ck_assert_int_eq(f32_to_f8e8m0(1.5f * value), code + 1);
    }
    check_same(f8e8m0_to_f32(0xff), NAN);
    const float unrepresentable[] = {0, -0.0f, -1, INFINITY, NAN};
    for (size_t i = 0; i < sizeof unrepresentable / sizeof unrepresentable[0]; i++)
        ck_assert_uint_eq(f32_to_f8e8m0(unrepresentable[i]), 0xff);
}
END_TEST

START_TEST(packed_elements_start_in_the_low_bits)
{
    const uint8_t data[] = {0xe4, 0x87};
    const int nibbles[] = {4, 14, 7, 8}, signed_nibbles[] = {4, -2, 7, -8};
    const int pairs[] = {0, 1, 2, 3, 3, 1, 0, 2}, signed_pairs[] = {0, 1, -2, -1, -1, 1, 0, -2};
    uint8_t from_nibbles[] = {0xff, 0x55}, from_pairs[] = {0xff, 0x55};
    for (int i = 3; i >= 0; i--) {
        ck_assert_int_eq(load_packed(data, i, 4), nibbles[i]);
        ck_assert_int_eq(load_packed_signed(data, i, 4), signed_nibbles[i]);
        store_packed(from_nibbles, i, 4, signed_nibbles[i]);
    }
    for (int i = 7; i >= 0; i--) {
        ck_assert_int_eq(load_packed(data, i, 2), pairs[i]);
        ck_assert_int_eq(load_packed_signed(data, i, 2), signed_pairs[i]);
        store_packed(from_pairs, i, 2, signed_pairs[i]);
    }
    ck_assert_mem_eq(from_nibbles, data, sizeof data);
    ck_assert_mem_eq(from_pairs, data, sizeof data);
}
END_TEST

TEST_MAIN("small_floats", sixteen_bit_formats, eight_bit_formats, four_bit_format_saturates,
          exponent_only_format, packed_elements_start_in_the_low_bits)
