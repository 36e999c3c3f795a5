/* The int8 tile for depthwise convolutions on application processors. */
#ifndef RUNTIME_CRT_TILES_INT8_VECTOR_DEPTHWISE_H
#define RUNTIME_CRT_TILES_INT8_VECTOR_DEPTHWISE_H

#include "runtime_crt/tiles_int8_vector.h"

// clang-format off
// piece: depthwise_block depthwise_operands
/* The weights are int16 [taps][width], for an even number of taps. Two products and LIFT add up to
 * an unsigned 16-bit number. Those of two channels are summed as one word, and the upper alone. */
#define DEFINE_DEPTHWISE_TILES(name, target, n)                                                    \
    target static inline void name(const struct int8_block *b)                                     \
    {                                                                                              \
        typedef STORED_VECTOR(uint32_t, n) words;                                                  \
        typedef STORED_VECTOR(uint16_t, n) halves;                                                 \
        enum { LIFT = 2 * 128 * 127 };                                                             \
        const words zero = {0}, lifted = zero + LIFT * (uint32_t)(b->tap_count / 2);               \
        const int width = b->width;                                                                \
        for (int row = 0; row < b->rows; row += 4) {                                               \
            for (int column = 0; column < b->columns; column += 2 * (n)) {                         \
                const int16_t *x[4], *weight = (const int16_t *)b->weight + column;                \
                words both[4], upper[4];                                                           \
                UNROLLED for (int i = 0; i < 4; i++) {                                             \
                    x[i] = &b->operands[b->start[row + i] + column];                               \
                    upper[i] = -lifted;                                                            \
                    both[i] = -lifted * 0x10001;                                                   \
                }                                                                                  \
                for (int tap = 0; tap < b->tap_count; tap += 2, weight += 2 * width) {             \
                    UNROLLED for (int i = 0; i < 4; i++) {                                         \
                        const words pair = (words)(                                                \
                            *(const halves *)&x[i][b->taps[tap]] * *(const halves *)weight +       \
                            *(const halves *)&x[i][b->taps[tap + 1]] *                             \
                                *(const halves *)&weight[width] + (uint16_t)LIFT);                 \
                        both[i] += pair;                                                           \
                        upper[i] += pair >> 16;                                                    \
                    }                                                                              \
                }                                                                                  \
                int32_t *sum = &b->sum[row * width + column];                                      \
                UNROLLED for (int i = 0; i < 4; i++, sum += width) {                               \
                    const words lower = both[i] - (upper[i] << 16);                                \
                    ((words *)sum)[0] = SHUFFLE(lower, upper[i], FIRST_IN_TURN, n);                \
                    ((words *)sum)[1] = SHUFFLE(lower, upper[i], REST_IN_TURN, n);                 \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }
#define FIRST_IN_TURN(i, n) i / 2 + i % 2 * n
#define REST_IN_TURN(i, n) FIRST_IN_TURN(i, n) + n / 2

#if defined(INT8_X86)
DEFINE_DEPTHWISE_TILES(depthwise_sse2, FOR_BASELINE, 4)
DEFINE_DEPTHWISE_TILES(depthwise_avx2, FOR_AVX2, 8)
DEFINE_DEPTHWISE_TILES(depthwise_avx512, FOR_AVX512, 16)
#define depthwise_tiles(b) (HAS_AVX512 && (b)->columns > 16 ? depthwise_avx512                     \
                            : HAS_AVX2 && (b)->columns > 8 ? depthwise_avx2 : depthwise_sse2)(b)
#elif defined(INT8_VECTORS)
DEFINE_DEPTHWISE_TILES(depthwise_tiles, FOR_BASELINE, 4)
#else
static inline void depthwise_tiles(const struct int8_block *b)
{
    for (int row = 0; row < b->rows; row++) {
        const int16_t *x = &b->operands[b->start[row]], *w = (const int16_t *)b->weight;
        int32_t acc[32] = {0};
        for (int tap = 0; tap < b->tap_count; tap++, w += b->width)
            for (int j = 0; j < b->columns; j++)
                acc[j] += x[b->taps[tap] + j] * w[j];
        memcpy(&b->sum[row * b->width], acc, sizeof *acc * (size_t)b->columns);
    }
}
#endif
#define depthwise_operands(...) operand_row(AS_INT16, __VA_ARGS__)
#define depthwise_block(...) CALL_ON_BLOCK(depthwise_tiles, __VA_ARGS__, NULL, 0)

// clang-format on
// end of pieces

#endif
