/* The int8 tile for convolutions and matmuls on application processors. */
#ifndef RUNTIME_CRT_TILES_INT8_VECTOR_DOT_H
#define RUNTIME_CRT_TILES_INT8_VECTOR_DOT_H

#include "runtime_crt/tiles_int8_vector.h"

// clang-format off
// piece: dot_block dot_operands
/* The weights are int8 [taps][depth / 4][width][4]. LOAD gets some filters' four weights, SPREAD
 * repeats four operands beside each, and ADD adds their products to `shares` lanes for each filter.
 * SUMS joins those lanes. A tile of six rows is `vectors` wide; up to three that are left over go
 * singly. With unsigned operands, a sum starts below 0 by as much as their 128 will add. */
#define DEFINE_DOT(name, target, n, operand, shares, vectors, LOAD, SPREAD, ADD, SUMS)             \
    target ALWAYS_INLINE void name##_tile(const struct int8_block *b, int row, const int height,   \
                                          const int columns)                                       \
    {                                                                                              \
        typedef STORED_VECTOR(uint32_t, n) words;                                                  \
        const int count = columns * (shares) / (n), width = b->width;                              \
        const operand *x[6];                                                                       \
        UNROLLED for (int i = 0; i < height; i++)                                                  \
            x[i] = (const operand *)b->operands + b->start[row + i];                               \
        for (int column = 0; column < b->columns; column += columns) {                             \
            const int8_t *weight = (const int8_t *)b->weight + 4 * column;                         \
            words acc[24], w[8], four = {0};                                                       \
            UNROLLED for (int i = 0; i < height * count; i++) {                                    \
                acc[i] = four;                                                                     \
                if ((operand)-1 > 0)                                                               \
                    acc[i] -= ((const words *)&b->weight_sum[column])[i % count] << 7;             \
            }                                                                                      \
            const int32_t *tap = b->taps;                                                          \
            do {                                                                                   \
                ptrdiff_t k = *tap;                                                                \
                const ptrdiff_t end = k + b->depth;                                                \
                do {                                                                               \
                    UNROLLED for (int i = 0; i < height * count; i++) {                            \
                        if (i < count)                                                             \
                            LOAD(w[i], &weight[i * 4 * (n) / (shares)], n);                        \
                        if (i % count == 0)                                                        \
                            SPREAD(four, &x[i / count][k]);                                        \
                        ADD(acc[i], four, w[i % count]);                                           \
                    }                                                                              \
                    weight += 4 * width;                                                           \
                } while ((k += 4) != end);                                                         \
            } while (++tap != b->taps + b->tap_count);                                             \
            int32_t *sum = &b->sum[row * width + column];                                          \
            UNROLLED for (int i = 0; i < height * count; i += (shares))                            \
                SUMS(((words *)&sum[i / count * width])[i % count / (shares)], &acc[i], n);        \
        }                                                                                          \
    }                                                                                              \
    target static inline void name(const struct int8_block *b)                                     \
    {                                                                                              \
        const int most = (vectors) * (n) / (shares), is_wide = (n) >= 8 && b->columns > 16;        \
        int row = 0;                                                                               \
        for (; row + 3 < b->rows; row += 6) {                                                      \
            if (most > 16 && !is_wide)                                                             \
                name##_tile(b, row, 6, 16);                                                        \
            else                                                                                   \
                name##_tile(b, row, 6, most);                                                      \
        }                                                                                          \
        for (; row < b->rows; row++) {                                                             \
            if (is_wide)                                                                           \
                name##_tile(b, row, 1, 32);                                                        \
            else                                                                                   \
                name##_tile(b, row, 1, 16);                                                        \
        }                                                                                          \
    }
#define LOAD_WHOLE(w, from, n) w = *(const words *)(from)
#define SPREAD_EIGHT_BYTES(to, from) do { uint64_t bits; memcpy(&bits, from, 8);                   \
    const VECTOR(uint64_t, 4) twice = {bits, bits}; to = (__typeof__(to))twice; } while (0)
#define SUMS_AS_THEY_ARE(y, acc, n) y = *(acc)
#define EVEN(i, n) 2 * i
#define ODD(i, n) 2 * i + 1
#define SUMS_OF_PAIRS(y, acc, n)                                                                   \
    y = SHUFFLE((acc)[0], (acc)[1], EVEN, n) + SHUFFLE((acc)[0], (acc)[1], ODD, n)

#if defined(INT8_X86)
/* Without VNNI the products are of 16-bit numbers, as pmaddubsw's sums of bytes would saturate. */
#define EACH_TWICE(i, n) i / 2
#define SSE2_LOAD(w, from, n) do { VECTOR(int8_t, 4) bytes; SPREAD_EIGHT_BYTES(bytes, from);       \
    w = (words)((VECTOR(short, 4))SHUFFLE(bytes, bytes, EACH_TWICE, 16) >> 8); } while (0)
#define SSE2_ADD(acc, x, w) do {                                                                   \
    acc += (words)__builtin_ia32_pmaddwd128((VECTOR(short, 4))x, (VECTOR(short, 4))w);             \
    __asm__("" : "+x"(acc)); } while (0)
#define AVX_LOAD(w, from, n) X86_LOAD("vpmovsxbw", w, from, 2 * n)
#define AVX_SPREAD(four, from) X86_LOAD("vbroadcastsd", four, from, 8)
#define AVX_ADD(acc, x, w) do { words products;                                                    \
    __asm__("vpmaddwd {%3, %2, %1|%1, %2, %3}\n\tvpaddd {%1, %0, %0|%0, %0, %1}"                   \
            : "+x"(acc), "=x"(products) : "x"(x), "x"(w)); } while (0)
#define IN_ORDER(i, n) i % 2 + i / 2 % (n / 4) * 4 + i / (n / 2) * 2
#define AVX_SUMS(y, acc, n) do { words even, odd;                                                  \
    X86_PICK(even, (acc)[0], (acc)[1], 0x88); X86_PICK(odd, (acc)[0], (acc)[1], 0xdd);             \
    even += odd; y = SHUFFLE(even, even, IN_ORDER, n); } while (0)
#define VNNI_SPREAD(four, from) X86_LOAD("vbroadcastss", four, from, 4)
#define AVX_VNNI_ADD(acc, x, w) X86_OP("%{vex%} vpdpbusd", "+x"(acc), x, w)
#define AVX512_VNNI_ADD(acc, x, w) X86_OP("vpdpbusd", "+x"(acc), x, w)
DEFINE_DOT(dot_sse2, FOR_BASELINE, 4, int16_t, 2, 2, SSE2_LOAD, SPREAD_EIGHT_BYTES, SSE2_ADD,
           SUMS_OF_PAIRS)
DEFINE_DOT(dot_avx2, FOR_AVX2, 8, int16_t, 2, 2, AVX_LOAD, AVX_SPREAD, AVX_ADD, AVX_SUMS)
DEFINE_DOT(dot_avx512, FOR_AVX512, 16, int16_t, 2, 2, AVX_LOAD, AVX_SPREAD, AVX_ADD, AVX_SUMS)
DEFINE_DOT(dot_avx_vnni, FOR_AVX2, 8, uint8_t, 1, 2, LOAD_WHOLE, VNNI_SPREAD, AVX_VNNI_ADD,
           SUMS_AS_THEY_ARE)
DEFINE_DOT(dot_avx512_vnni, FOR_AVX512, 16, uint8_t, 1, 2, LOAD_WHOLE, VNNI_SPREAD,
           AVX512_VNNI_ADD, SUMS_AS_THEY_ARE)
#define DOT_FORM (HAS_AVX512_VNNI || HAS_AVX_VNNI ? AS_UINT8 : AS_INT16)
#define dot_tiles (HAS_AVX512_VNNI ? dot_avx512_vnni : HAS_AVX_VNNI ? dot_avx_vnni                 \
                   : HAS_AVX512 ? dot_avx512 : HAS_AVX2 ? dot_avx2 : dot_sse2)
#elif defined(INT8_NEON)
#define NEON_SPREAD(four, from)                                                                    \
    __asm__("ld1r {%0.4s}, %1" : "=w"(four) : "Q"(*(const char(*)[4])(from)))
#ifdef __ARM_FEATURE_DOTPROD
#define NEON_ADD(acc, x, w) __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(acc) : "w"(x), "w"(w))
DEFINE_DOT(dot_tiles, FOR_BASELINE, 4, int8_t, 1, 4, LOAD_WHOLE, NEON_SPREAD, NEON_ADD,
           SUMS_AS_THEY_ARE)
#else
/* Each product is widened before it is added: two of them could overflow 16 bits. */
#define NEON_LOAD(w, from, n) __asm__("ldr %d0, %1" : "=w"(w) : "m"(*(const char(*)[8])(from)))
#define NEON_ADD(acc, x, w) do { words products;                                                   \
    __asm__("smull %0.8h, %1.8b, %2.8b" : "=w"(products) : "w"(x), "w"(w));                        \
    __asm__("sadalp %0.4s, %1.8h" : "+w"(acc) : "w"(products)); } while (0)
DEFINE_DOT(dot_tiles, FOR_BASELINE, 4, int8_t, 2, 4, NEON_LOAD, NEON_SPREAD, NEON_ADD,
           SUMS_OF_PAIRS)
#endif
#define DOT_FORM AS_INT8
#elif defined(INT8_WASM)
#define WASM_LOAD(w, from, n) do { VECTOR(int8_t, 2) bytes; memcpy(&bytes, from, 8);               \
    w = (words)__builtin_convertvector(bytes, VECTOR(short, 4)); } while (0)
#define WASM_ADD(acc, x, w)                                                                        \
    acc += (words)__builtin_wasm_dot_s_i32x4_i16x8((VECTOR(short, 4))x, (VECTOR(short, 4))w)
DEFINE_DOT(dot_tiles, FOR_BASELINE, 4, int16_t, 2, 2, WASM_LOAD, SPREAD_EIGHT_BYTES, WASM_ADD,
           SUMS_OF_PAIRS)
#define DOT_FORM AS_INT16
#else
static inline void dot_tiles(const struct int8_block *b)
{
    for (int row = 0; row < b->rows; row++) {
        const int8_t *w = (const int8_t *)b->weight;
        int32_t acc[32] = {0};
        for (int tap = 0; tap < b->tap_count; tap++) {
            const int8_t *x = (const int8_t *)b->operands + b->start[row] + b->taps[tap];
            for (int k = 0; k < b->depth; k += 4, x += 4, w += 4 * b->width)
                for (int j = 0; j < b->columns; j++)
                    acc[j] += x[0] * w[4 * j] + x[1] * w[4 * j + 1] + x[2] * w[4 * j + 2] +
                              x[3] * w[4 * j + 3];
        }
        memcpy(&b->sum[row * b->width], acc, sizeof *acc * (size_t)b->columns);
    }
}
#define DOT_FORM AS_INT8
#endif
#define dot_operands(...) operand_row(DOT_FORM, __VA_ARGS__)
#define dot_block(...) CALL_ON_BLOCK(dot_tiles, __VA_ARGS__)

// clang-format on
// end of pieces

#endif
