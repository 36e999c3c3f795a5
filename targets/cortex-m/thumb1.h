/* An int8 tile for Thumb-1, where only eight registers can load or multiply. */
#ifndef TARGETS_CORTEX_M_THUMB1_H
#define TARGETS_CORTEX_M_THUMB1_H

#include "runtime_crt/tiles_int8.h"
#include "targets/cortex-m/assembly.h"

// piece: thumb1_dot_1x4
/* The sums stay in high registers. A signed load takes its offset from a register. */
ALWAYS_INLINE void thumb1_dot_1x4(int32_t *sum, const int8_t *x, const int8_t *weight, int depth)
{
#if !defined(AOTC_PLAIN_C) && defined(__GNUC__) && defined(__thumb__) && !defined(__thumb2__)
    register int32_t a IN_REGISTER(r0), b IN_REGISTER(r1),
        product IN_REGISTER(r2) = depth, zero IN_REGISTER(r3) = 0, one IN_REGISTER(r4) = 1;
    register const int8_t *in IN_REGISTER(r5) = x, *w IN_REGISTER(r6) = weight;
    /* clang-format off */
#define FILTER(total)                          \
        "ldrsb %[product], [%[w], %[zero]]\n"  \
        "muls  %[product], %[a], %[product]\n" \
        "add " total ", %[product]\n"          \
        "ldrsb %[product], [%[w], %[one]]\n"   \
        "muls  %[product], %[b], %[product]\n" \
        "add " total ", %[product]\n"          \
        "adds  %[w], #2\n"
    __asm__ volatile(
        ".syntax unified\n"
        "mov   r12, %[x]\n"
        "add   r12, %[product]\n"
        "mov   r8, %[zero]\n"
        "mov   r9, %[zero]\n"
        "mov   r10, %[zero]\n"
        "mov   r11, %[zero]\n"
        "1: ldrsb %[a], [%[x], %[zero]]\n"
        "ldrsb %[b], [%[x], %[one]]\n"
        FILTER("r8") FILTER("r9") FILTER("r10") FILTER("r11")
        "adds  %[x], #2\n"
        "cmp   %[x], r12\n"
        "bne   1b\n"
        "mov   %[a], r8\n"
        "mov   %[b], r9\n"
        "mov   %[product], r10\n"
        "mov   %[zero], r11\n"
        : [x] "+l"(in), [w] "+l"(w), [a] "=&l"(a), [b] "=&l"(b), [product] "+l"(product),
          [zero] "+l"(zero)
        : [one] "l"(one)
        : "r8", "r9", "r10", "r11", "r12", "cc", "memory");
#undef FILTER
    /* clang-format on */
    sum[0] = a, sum[1] = b, sum[2] = product, sum[3] = zero;
#else
    byte_dot(sum, 1, 4, 2, x, weight, depth);
#endif
}

// end of pieces

#endif
