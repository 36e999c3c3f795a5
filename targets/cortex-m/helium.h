/* int8 tiles for Helium. They are assembly because GCC 12 makes slow loops of the intrinsics. */
#ifndef TARGETS_CORTEX_M_HELIUM_H
#define TARGETS_CORTEX_M_HELIUM_H

#include "runtime_crt/tiles_int8.h"

// piece: HAS_HELIUM
#if !defined(AOTC_PLAIN_C) && defined(__GNUC__) && defined(__ARM_FEATURE_MVE) && \
    !defined(__ARM_BIG_ENDIAN)
#define HAS_HELIUM 1
typedef int32_t helium_words __attribute__((vector_size(16)));
#else
#define HAS_HELIUM 0
#endif

// piece: helium_copy
ALWAYS_INLINE void helium_copy(int8_t *to, const int8_t *from, int count)
{
#if HAS_HELIUM
    /* clang-format off */
    __asm__ volatile(
        "   dlstp.8  lr, %[count]\n"
        "1: vldrb.8  q0, [%[from]], #16\n"
        "   vstrb.8  q0, [%[to]], #16\n"
        "   letp     lr, 1b\n"
        : [to] "+r"(to), [from] "+r"(from) : [count] "r"(count) : "q0", "lr", "memory");
    /* clang-format on */
#else
    memcpy(to, from, (size_t)count);
#endif
}

// piece: helium_fill
ALWAYS_INLINE void helium_fill(int8_t *to, int value, int count)
{
#if HAS_HELIUM
    /* clang-format off */
    __asm__ volatile(
        "   vdup.8   q0, %[value]\n"
        "   dlstp.8  lr, %[count]\n"
        "1: vstrb.8  q0, [%[to]], #16\n"
        "   letp     lr, 1b\n"
        : [to] "+r"(to) : [value] "r"(value), [count] "r"(count) : "q0", "lr", "memory");
    /* clang-format on */
#else
    memset(to, value, (size_t)count);
#endif
}

// piece: helium_dot_1x4
/* Loads and multiplies alternate, so that their beats overlap. */
ALWAYS_INLINE void helium_dot_1x4(int32_t *sum, const int8_t *x, const int8_t *weight, int depth)
{
#if HAS_HELIUM
    int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    /* clang-format off */
    __asm__ volatile(
        "   dls         lr, %[count]\n"
        "1: vldrb.8     q0, [%[x]], #16\n"
        "   vldrb.8     q1, [%[w]], #64\n"
        "   vmladava.s8 %[s0], q0, q1\n"
        "   vldrb.8     q1, [%[w], #-48]\n"
        "   vmladava.s8 %[s1], q0, q1\n"
        "   vldrb.8     q1, [%[w], #-32]\n"
        "   vmladava.s8 %[s2], q0, q1\n"
        "   vldrb.8     q1, [%[w], #-16]\n"
        "   vmladava.s8 %[s3], q0, q1\n"
        "   le          lr, 1b\n"
        : [s0] "+Te"(s0), [s1] "+Te"(s1), [s2] "+Te"(s2), [s3] "+Te"(s3), [x] "+r"(x),
          [w] "+r"(weight)
        : [count] "r"(depth / 16)
        : "q0", "q1", "lr", "memory");
    /* clang-format on */
    sum[0] = s0, sum[1] = s1, sum[2] = s2, sum[3] = s3;
#else
    byte_dot(sum, 1, 4, 16, x, weight, depth);
#endif
}

// piece: helium_taps
ALWAYS_INLINE void helium_taps(int32_t *sum, const int8_t *x, const int8_t *weight, int ny,
                               int y_step, int nx, int x_step)
{
#if HAS_HELIUM
    helium_words total = {0, 0, 0, 0};
    UNROLLED_BY_3 for (int ky = 0; ky < ny; ky++)
    {
        UNROLLED_BY_3 for (int kx = 0; kx < nx; kx++)
        {
            /* clang-format off */
            __asm__ volatile(
                "vldrb.s32 q0, [%[x]]\n"
                "vldrb.s32 q1, [%[w]], #4\n"
                "vmul.i32  q0, q0, q1\n"
                "vadd.i32  %q[total], %q[total], q0\n"
                : [total] "+w"(total), [w] "+l"(weight)
                : [x] "l"(&x[ky * y_step + kx * x_step])
                : "q0", "q1", "memory");
            /* clang-format on */
        }
    }
    __asm__ volatile("vstrw.32 %q0, [%1]" : : "w"(total), "r"(sum) : "memory");
#else
    byte_taps(sum, x, weight, ny, y_step, nx, x_step);
#endif
}

// piece: helium_depthwise
DEFINE_DEPTHWISE(helium_depthwise, 4, helium_taps)

// piece: helium_requantize
/* As requantize_tile(), for one row of four. */
ALWAYS_INLINE void helium_requantize(int8_t *y, int y_step, int rows, int columns,
                                     const int32_t *sum, int height, int width, const int32_t *bias,
                                     const int32_t *multiplier, const int8_t *shift,
                                     int32_t zero_point, int32_t low, int32_t high)
{
#if HAS_HELIUM
    const helium_words lows = {low, low, low, low}, highs = {high, high, high, high};
    const int32_t odd = 2 * zero_point + 1;
    const helium_words odds = {odd, odd, odd, odd};
    helium_words v;
    (void)y_step, (void)rows, (void)height, (void)width;
    /* clang-format off */
    __asm__ volatile(
        "vldrw.32  %q[v], [%[sum]]\n"
        "vldrw.32  q0, [%[bias]]\n"
        "vadd.i32  %q[v], %q[v], q0\n"
        "vldrw.32  q0, [%[multiplier]]\n"
        "vmulh.s32 %q[v], %q[v], q0\n"
        "vldrb.s32 q0, [%[shift]]\n"
        "vneg.s32  q0, q0\n"
        "vshl.s32  %q[v], %q[v], q0\n"
        "vhadd.s32 %q[v], %q[v], %q[odds]\n"
        "vmax.s32  %q[v], %q[v], %q[lows]\n"
        "vmin.s32  %q[v], %q[v], %q[highs]\n"
        : [v] "=&w"(v)
        : [sum] "r"(sum), [bias] "r"(bias), [multiplier] "r"(multiplier), [shift] "l"(shift),
          [odds] "w"(odds), [lows] "w"(lows), [highs] "w"(highs)
        : "q0", "memory");
    if (columns == 4)
        __asm__ volatile("vstrb.32 %q0, [%1]" : : "w"(v), "l"(y) : "memory");
    else
        __asm__ volatile("vctp.32 %2\n vpst\n vstrbt.32 %q0, [%1]"
                         : : "w"(v), "l"(y), "r"(columns) : "memory");
        /* clang-format on */
#else
    requantize_tile(y, y_step, rows, columns, sum, height, width, bias, multiplier, shift,
                    zero_point, low, high);
#endif
}

// end of pieces

#endif
