/* int8 tiles for the DSP extension, which multiplies two pairs of 16-bit numbers at once. */
#ifndef TARGETS_CORTEX_M_DSP_H
#define TARGETS_CORTEX_M_DSP_H

#include "runtime_crt/tiles_int8.h"
#include "targets/cortex-m/assembly.h"

// piece: HAS_DSP
/* The tiles leave r7 and r9 alone, which may hold the frame and static data. */
#if !defined(AOTC_PLAIN_C) && defined(__GNUC__) && defined(__thumb2__) && \
    defined(__ARM_FEATURE_SIMD32) && defined(__ARM_FEATURE_UNALIGNED) &&  \
    !defined(__ARM_BIG_ENDIAN)
#define HAS_DSP 1
#else
#define HAS_DSP 0
#endif

// piece: dsp_even_bytes dsp_odd_bytes dsp_load
#if HAS_DSP
ALWAYS_INLINE int32_t dsp_load(const int8_t *bytes)
{
    int32_t four;
    __builtin_memcpy(&four, bytes, sizeof four);
    return four;
}

ALWAYS_INLINE int32_t dsp_even_bytes(int32_t four)
{
    int32_t pair;
    __asm__("sxtb16 %0, %1" : "=r"(pair) : "r"(four));
    return pair;
}

ALWAYS_INLINE int32_t dsp_odd_bytes(int32_t four)
{
    int32_t pair;
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(pair) : "r"(four));
    return pair;
}
#endif

// piece: dsp_widen
/* Makes one of dsp_dot_3x2's rows. Each four values become the pairs (0, 2) and (1, 3). */
ALWAYS_INLINE void dsp_widen(int32_t *pairs, int row, const int8_t *x, int depth)
{
    pairs += row;
    for (const int8_t *end = x + depth; x != end; x += 4, pairs += 6) {
#if HAS_DSP
        const int32_t four = dsp_load(x);
        pairs[0] = dsp_even_bytes(four);
        pairs[3] = dsp_odd_bytes(four);
#else
        pairs[0] = byte_pair(x[0], x[2]);
        pairs[3] = byte_pair(x[1], x[3]);
#endif
    }
}

// piece: dsp_dot_3x2
/* A word of weights holds a pair for each filter, in its even and its odd bytes. */
ALWAYS_INLINE void dsp_dot_3x2(int32_t *sum, const int32_t *pairs, const int8_t *weight, int depth)
{
#if HAS_DSP
    const int32_t *const end = &pairs[depth / 2 * 3];
    register int32_t s0 IN_REGISTER(r0) = 0, s1 IN_REGISTER(r1) = 0, s2 IN_REGISTER(r2) = 0,
                        s3 IN_REGISTER(r3) = 0, s4 IN_REGISTER(r4) = 0;
    register int32_t s5 IN_REGISTER(r5) = 0, a IN_REGISTER(r10) = depth & 4, b IN_REGISTER(r11),
                        even IN_REGISTER(r12), odd IN_REGISTER(lr);
    register const void *in IN_REGISTER(r6) = pairs, *w IN_REGISTER(r8) = weight;
    /* clang-format off */
#define PIXEL(pair, first, second)                         \
        "smlad " first ", " pair ", %[even], " first "\n"  \
        "smlad " second ", " pair ", %[odd], " second "\n"
#define FOUR_VALUES                                                         \
        "ldrd   %[a], %[b], [%[x]], #24\n"                                  \
        "ldr    %[odd], [%[w]], #8\n"                                       \
        "sxtb16 %[even], %[odd]\n"                                          \
        "sxtb16 %[odd], %[odd], ror #8\n"                                   \
        PIXEL("%[a]", "%[s0]", "%[s1]") PIXEL("%[b]", "%[s2]", "%[s3]")     \
        "ldrd   %[a], %[b], [%[x], #-16]\n"                                 \
        PIXEL("%[a]", "%[s4]", "%[s5]")                                     \
        "ldr    %[odd], [%[w], #-4]\n"                                      \
        "sxtb16 %[even], %[odd]\n"                                          \
        "sxtb16 %[odd], %[odd], ror #8\n"                                   \
        PIXEL("%[b]", "%[s0]", "%[s1]")                                     \
        "ldrd   %[a], %[b], [%[x], #-8]\n"                                  \
        PIXEL("%[a]", "%[s2]", "%[s3]") PIXEL("%[b]", "%[s4]", "%[s5]")
    /* An odd number of fours starts in the middle of the loop. */
    __asm__ volatile(
        "cmp    %[a], #0\n"
        "bne    2f\n"
        "1:" FOUR_VALUES
        "2:" FOUR_VALUES
        "ldr    %[a], %[end]\n"
        "cmp    %[x], %[a]\n"
        "bne    1b\n"
        : [s0] "+r"(s0), [s1] "+r"(s1), [s2] "+r"(s2), [s3] "+r"(s3), [s4] "+r"(s4),
          [s5] "+r"(s5), [x] "+r"(in), [w] "+r"(w), [a] "+r"(a), [b] "=&r"(b),
          [even] "=&r"(even), [odd] "=&r"(odd)
        : [end] "m"(end)
        : "cc", "memory");
#undef FOUR_VALUES
#undef PIXEL
    /* clang-format on */
    sum[0] = s0, sum[1] = s1, sum[2] = s2, sum[3] = s3, sum[4] = s4, sum[5] = s5;
#else
    pair_dot(sum, 3, 2, 1, pairs, weight, depth);
#endif
}

// piece: dsp_dot_1x4
/* Each weight is used once, so the row is widened on the way. The depth is a multiple of 8. */
ALWAYS_INLINE void dsp_dot_1x4(int32_t *sum, const int8_t *x, const int8_t *weight, int depth)
{
#if HAS_DSP
    register int32_t s0 IN_REGISTER(r0) = 0, s1 IN_REGISTER(r1) = 0, s2 IN_REGISTER(r2) = 0,
                        s3 IN_REGISTER(r3) = 0;
    register int32_t x_even IN_REGISTER(r8), x_odd IN_REGISTER(r10), a IN_REGISTER(r11),
        b IN_REGISTER(r12), even IN_REGISTER(lr);
    register const int8_t *in IN_REGISTER(r4) = x, *w IN_REGISTER(r5) = weight,
                              *end IN_REGISTER(r6) = &x[depth];
    /* clang-format off */
#define TWO_FILTERS(first, second)                  \
        "ldr    %[a], [%[w]], #8\n"                 \
        "ldr    %[b], [%[w], #-4]\n"                \
        "sxtb16 %[even], %[a]\n"                    \
        "sxtb16 %[a], %[a], ror #8\n"               \
        "smlad " first ", %[x_even], %[even], " first "\n"   \
        "smlad " first ", %[x_odd], %[a], " first "\n"       \
        "sxtb16 %[even], %[b]\n"                    \
        "sxtb16 %[b], %[b], ror #8\n"               \
        "smlad " second ", %[x_even], %[even], " second "\n" \
        "smlad " second ", %[x_odd], %[b], " second "\n"
#define FOUR_VALUES                                 \
        "ldr    %[x_odd], [%[x]], #4\n"             \
        "sxtb16 %[x_even], %[x_odd]\n"              \
        "sxtb16 %[x_odd], %[x_odd], ror #8\n"       \
        TWO_FILTERS("%[s0]", "%[s1]") TWO_FILTERS("%[s2]", "%[s3]")
    __asm__ volatile(
        "1:" FOUR_VALUES FOUR_VALUES
        "cmp    %[x], %[end]\n"
        "bne    1b\n"
        : [s0] "+r"(s0), [s1] "+r"(s1), [s2] "+r"(s2), [s3] "+r"(s3), [x] "+r"(in),
          [w] "+r"(w), [x_even] "=&r"(x_even), [x_odd] "=&r"(x_odd), [a] "=&r"(a),
          [b] "=&r"(b), [even] "=&r"(even)
        : [end] "r"(end)
        : "cc", "memory");
#undef FOUR_VALUES
#undef TWO_FILTERS
    /* clang-format on */
    sum[0] = s0, sum[1] = s1, sum[2] = s2, sum[3] = s3;
#else
    byte_dot(sum, 1, 4, 4, x, weight, depth);
#endif
}

// piece: dsp_taps
ALWAYS_INLINE void dsp_taps(int32_t *sum, const int8_t *x, const int8_t *weight, int ny, int y_step,
                            int nx, int x_step)
{
#if HAS_DSP
    register int32_t s0 IN_REGISTER(r0) = 0, s1 IN_REGISTER(r1) = 0, s2 IN_REGISTER(r2) = 0,
                        s3 IN_REGISTER(r3) = 0;
    register int32_t a IN_REGISTER(r10), b IN_REGISTER(r11), c IN_REGISTER(r12), d IN_REGISTER(lr);
    register uintptr_t in IN_REGISTER(r4) = (uintptr_t)x, step IN_REGISTER(r6) = (uintptr_t)x_step;
    register const int8_t *w IN_REGISTER(r5) = weight;
    UNROLLED_BY_3 for (int ky = 0; ky < ny; ky++, in += (uintptr_t)(y_step - nx * x_step))
    {
        UNROLLED_BY_3 for (int kx = 0; kx < nx; kx++)
        {
            /* clang-format off */
            __asm__ volatile(
                "ldr    %[a], [%[x]]\n"
                "ldr    %[b], [%[w]], #4\n"
                "add    %[x], %[step]\n"
                "sxtb16 %[c], %[a]\n"
                "sxtb16 %[d], %[b]\n"
                "smlabb %[s0], %[c], %[d], %[s0]\n"
                "smlatt %[s2], %[c], %[d], %[s2]\n"
                "sxtb16 %[a], %[a], ror #8\n"
                "sxtb16 %[b], %[b], ror #8\n"
                "smlabb %[s1], %[a], %[b], %[s1]\n"
                "smlatt %[s3], %[a], %[b], %[s3]\n"
                : [s0] "+r"(s0), [s1] "+r"(s1), [s2] "+r"(s2), [s3] "+r"(s3), [w] "+r"(w),
                  [x] "+r"(in), [a] "=&r"(a), [b] "=&r"(b), [c] "=&r"(c), [d] "=&r"(d)
                : [step] "r"(step)
                : "memory");
            /* clang-format on */
        }
    }
    sum[0] = s0, sum[1] = s1, sum[2] = s2, sum[3] = s3;
#else
    byte_taps(sum, 4, x, weight, ny, y_step, nx, x_step);
#endif
}

// piece: dsp_depthwise
DEFINE_DEPTHWISE(dsp_depthwise, 4, dsp_taps)

// end of pieces

#endif
