/* Tiles for int8 on application processors, as aot/ir/ops/block_conv.c calls them. Each is written
 * once, over a few primitives for each instruction set, and all layers share it. */
#ifndef RUNTIME_CRT_TILES_INT8_VECTOR_H
#define RUNTIME_CRT_TILES_INT8_VECTOR_H

#include <stddef.h>

#include "runtime_crt/tiles_int8.h"

// clang-format off
// piece: INT8_X86 INT8_NEON INT8_WASM INT8_VECTORS
/* The instruction sets of the int8 tiles, which all give the same bits. Their primitives are in
 * assembly, as the headers of intrinsics take longer to compile than a small model does. */
#if defined(__GNUC__) && !defined(AOTC_PLAIN_C)
#if defined(__SSE2__) && (defined(__x86_64__) || defined(__i386__))
#define INT8_X86
#elif defined(__AARCH64EL__) && defined(__ARM_NEON)
#define INT8_NEON
#elif defined(__wasm_simd128__) && __clang_major__ >= 13
#define INT8_WASM
#endif
#endif

#ifdef INT8_X86
#ifdef DISPATCHES
#define CAN_RUN(macro, feature) __builtin_cpu_supports(feature)
#else
#define IS_ONE(expansion) (sizeof #expansion == sizeof "1")
#define CAN_RUN(macro, feature) IS_ONE(macro)
#endif
#define HAS_AVX2 CAN_RUN(__AVX2__, "avx2")
#define HAS_AVX512 CAN_RUN(__AVX512BW__, "avx512bw")
#if !defined(DISPATCHES) || __GNUC__ >= 9 || (defined(__clang__) && __clang_major__ >= 11)
#define HAS_AVX512_VNNI (HAS_AVX512 && CAN_RUN(__AVX512VNNI__, "avx512vnni"))
#else
#define HAS_AVX512_VNNI 0
#endif
#if !defined(DISPATCHES) || __GNUC__ >= 11 || (defined(__clang__) && __clang_major__ >= 19)
#define HAS_AVX_VNNI CAN_RUN(__AVXVNNI__, "avxvnni")
#else
#define HAS_AVX_VNNI 0
#endif
#define FOR_AVX2 __attribute__((target("avx2")))
#define FOR_AVX512 __attribute__((target("avx512bw")))
#define X86_OP(op, y, a, b) __asm__(op " {%2, %1, %0|%0, %1, %2}" : y : "x"(a), "x"(b))
#define X86_LOAD(op, y, from, bytes)                                                               \
    __asm__(op " {%1, %0|%0, %1}" : "=x"(y) : "m"(*(const char(*)[bytes])(from)))
#define X86_PICK(y, a, b, places)                                                                  \
    __asm__("vshufps {%3, %2, %1, %0|%0, %1, %2, %3}" : "=x"(y) : "x"(a), "x"(b), "n"(places))
#endif

#if defined(INT8_X86) || defined(INT8_NEON) || defined(INT8_WASM)
#define INT8_VECTORS
#define FOR_BASELINE
/* A vector as long as n words of 32 bits. Where one is used, `words` is that of uint32_t. */
#define VECTOR(type, n) type __attribute__((vector_size(4 * (n))))
#define STORED_VECTOR(type, n) type __attribute__((vector_size(4 * (n)), aligned(1), may_alias))
/* Lane i of the result is lane place(i, n) of a and b together. */
#ifdef __clang__
#define SHUFFLE(a, b, place, n) __builtin_shufflevector(a, b, EACH_OF_##n(place, 0, n))
#else
#define SHUFFLE(a, b, place, n)                                                                    \
    __builtin_shuffle(a, b, __extension__(words){EACH_OF_##n(place, 0, n)})
#endif
#define EACH_OF_4(f, i, n) f(i, n), f((i + 1), n), f((i + 2), n), f((i + 3), n)
#define EACH_OF_8(f, i, n) EACH_OF_4(f, i, n), EACH_OF_4(f, (i + 4), n)
#define EACH_OF_16(f, i, n) EACH_OF_8(f, i, n), EACH_OF_8(f, (i + 8), n)
#endif

// piece: operand_row AS_INT16 AS_INT8 AS_UINT8
/* A layer's input is padded, and turned into the operands that its tile takes. Bytes use half of
 * the array, and unsigned ones are 128 above their values. */
enum { AS_INT16, AS_INT8, AS_UINT8 };

ALWAYS_INLINE void put_operands(int form, int16_t *restrict operands, int first, int count,
                                const int8_t *restrict x, int step)
{
    if (form == AS_INT16)
        for (ptrdiff_t i = 0; i < count; i++)
            operands[first + i] = x[i * step];
    else
        for (ptrdiff_t i = 0; i < count; i++)
            ((int8_t *)operands)[first + i] = (int8_t)(x[i * step] ^ (form == AS_UINT8 ? -128 : 0));
}

/* From operands[first] on: `before` times the padding, `count` values of x, and padding again. */
#define DEFINE_OPERAND_ROW(name, target)                                                           \
    target static inline void name(int form, int16_t *operands, int first, int length,             \
                                   int8_t padding, int before, const int8_t *x, int count)         \
    {                                                                                              \
        const int done = before + count;                                                           \
        put_operands(form, operands, first, before, &padding, 0);                                  \
        put_operands(form, operands, first + before, count, x, 1);                                 \
        put_operands(form, operands, first + done, length - done, &padding, 0);                    \
    }
#ifdef INT8_X86
DEFINE_OPERAND_ROW(operand_row_sse2, FOR_BASELINE)
DEFINE_OPERAND_ROW(operand_row_avx2, FOR_AVX2)
#define operand_row(...) (HAS_AVX2 ? operand_row_avx2 : operand_row_sse2)(__VA_ARGS__)
#else
DEFINE_OPERAND_ROW(operand_row, )
#endif

// piece: int8_block CALL_ON_BLOCK
/* Some pixels by one panel of filters. A tile fills sum[rows][width] as far as `columns` or beyond,
 * and may fill rows up to a multiple of 12. The width is 16 or 32. */
struct int8_block {
    int32_t *sum;
    int rows, columns, width;
    const int16_t *operands;
    const int32_t *start; /* where each row's window begins among the operands */
    const int32_t *taps;  /* how far from there each tap lies */
    int tap_count;
    const void *weight;
    const int32_t *weight_sum; /* of each filter */
    int depth;                 /* how many operands lie side by side at a tap */
};
#define CALL_ON_BLOCK(tile, ...)                                                                   \
    do { const struct int8_block block_ = {__VA_ARGS__}; tile(&block_); } while (0)
#define START_OF_ROW(b, row) (b)->start[(row) < (b)->rows ? (row) : (b)->rows - 1]

// piece: dot_block dot_operands
/* The weights are int8 [taps][depth / 4][width][4]. LOAD gets some filters' four weights, SPREAD
 * repeats four operands beside each, and ADD adds their products to `shares` lanes for each filter.
 * SUMS joins those lanes. A tile of six rows is `vectors` wide. */
#define DEFINE_DOT(name, target, n, operand, shares, vectors, LOAD, SPREAD, ADD, SUMS)             \
    target ALWAYS_INLINE void name##_tile(const struct int8_block *b, int row, const int height,   \
                                          const int columns)                                       \
    {                                                                                              \
        typedef STORED_VECTOR(uint32_t, n) words;                                                  \
        const int count = columns * (shares) / (n), width = b->width;                              \
        const operand *x[6];                                                                       \
        UNROLLED for (int i = 0; i < height; i++)                                                  \
            x[i] = (const operand *)b->operands + START_OF_ROW(b, row + i);                        \
        for (int column = 0; column < b->columns; column += columns) {                             \
            const int8_t *weight = (const int8_t *)b->weight + 4 * column;                         \
            words acc[24], w[8], four = {0};                                                       \
            UNROLLED for (int i = 0; i < height * count; i++) {                                    \
                acc[i] = four;                                                                     \
                if ((operand)-1 > 0)                                                               \
                    acc[i] -= ((const words *)&b->weight_sum[column])[i % count] << 7;             \
            }                                                                                      \
            for (int tap = 0; tap < b->tap_count; tap++) {                                         \
                const ptrdiff_t first = b->taps[tap], end = first + b->depth;                      \
                for (ptrdiff_t k = first; k < end; k += 4, weight += 4 * width) {                  \
                    UNROLLED for (int i = 0; i < height * count; i++) {                            \
                        if (i < count)                                                             \
                            LOAD(w[i], &weight[i * 4 * (n) / (shares)], n);                        \
                        if (i % count == 0)                                                        \
                            SPREAD(four, &x[i / count][k]);                                        \
                        ADD(acc[i], four, w[i % count]);                                           \
                    }                                                                              \
                }                                                                                  \
            }                                                                                      \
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
#define WIDEN_EIGHT(w, from, n) do { VECTOR(int16_t, 4) wide = {0};                                \
    UNROLLED for (int lane = 0; lane < 8; lane++) wide[lane] = (from)[lane];                       \
    w = (words)wide; } while (0)
#define SPREAD_INT16(four, from) do { VECTOR(uint64_t, 4) both = {0}; uint64_t bits;               \
    memcpy(&bits, from, 8); four = (words)(both + bits); } while (0)
#define SUMS_AS_THEY_ARE(y, acc, n) y = *(acc)
#define EVEN(i, n) 2 * i
#define ODD(i, n) 2 * i + 1
#define SUMS_OF_PAIRS(y, acc, n)                                                                   \
    y = SHUFFLE((acc)[0], (acc)[1], EVEN, n) + SHUFFLE((acc)[0], (acc)[1], ODD, n)

#if defined(INT8_X86)
/* Without VNNI the products are of 16-bit numbers, as pmaddubsw's sums of bytes would saturate. */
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
DEFINE_DOT(dot_sse2, FOR_BASELINE, 4, int16_t, 2, 2, WIDEN_EIGHT, SPREAD_INT16, SSE2_ADD,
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
#define WASM_ADD(acc, x, w)                                                                        \
    acc += (words)__builtin_wasm_dot_s_i32x4_i16x8((VECTOR(short, 4))x, (VECTOR(short, 4))w)
DEFINE_DOT(dot_tiles, FOR_BASELINE, 4, int16_t, 2, 2, WIDEN_EIGHT, SPREAD_INT16, WASM_ADD,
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
                    x[i] = &b->operands[START_OF_ROW(b, row + i) + column];                        \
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

// piece: requantize_block
/* As requantize_tile(). */
#define REQUANTIZE_PARAMETERS                                                                      \
    int8_t *restrict y, int y_step, int rows, int columns, const int32_t *sum, int all_rows,       \
    int width, const int32_t *bias, const int32_t *multiplier, const int8_t *shift,                \
    int32_t zero_point, int32_t low, int32_t high
static inline void requantize_plainly(REQUANTIZE_PARAMETERS)
{
    (void)all_rows;
    for (int i = 0; i < rows; i++, y += y_step, sum += width)
        for (int j = 0; j < columns; j++)
            y[j] = (int8_t)requantize_short(add_bias(sum[j], bias[j]), multiplier[j], shift[j],
                                            zero_point, low, high);
}

#ifdef INT8_X86
/* Four vectors at a time, from `height` rows. From the products on, each four columns are in the
 * order 0, 2, 1, 3, until `unswap`. What saturates on the way would be clipped anyway. */
#define DEFINE_REQUANTIZE(name, target, n, height)                                                 \
    target static inline void name(REQUANTIZE_PARAMETERS)                                          \
    {                                                                                              \
        typedef STORED_VECTOR(uint32_t, n) words;                                                  \
        typedef VECTOR(uint64_t, n) longs;                                                         \
        enum { ACROSS = 4 / (height), SPAN = ACROSS * (n) };                                       \
        const words zero = {0}, offset = zero + (uint16_t)(2 * zero_point + 1) * 0x10001u;         \
        const words least = zero + (uint8_t)low * 0x1010101u;                                      \
        const words most = zero + (uint8_t)high * 0x1010101u;                                      \
        const words unswap = {EACH_OF_##n(UNSWAPPED, 0, n)};                                       \
        (void)all_rows;                                                                            \
        for (int next = 0; next < columns; next += SPAN) {                                         \
            const int j = next + SPAN <= columns ? next : columns - SPAN;                          \
            words b[2], m[2], places[2], v[4], odd;                                                \
            UNROLLED for (int i = 0; i < ACROSS; i++) {                                            \
                b[i] = ((const words *)&bias[j])[i];                                               \
                m[i] = ((const words *)&multiplier[j])[i];                                         \
                X86_LOAD("vpmovsxbd", places[i], &shift[j + i * (n)], n);                          \
                X86_PICK(places[i], places[i], places[i], 0xd8);                                   \
            }                                                                                      \
            for (int row = 0; row < rows; row += (height)) {                                       \
                UNROLLED for (int i = 0; i < 4; i++) {                                             \
                    const int down = i < ACROSS || row + i / ACROSS >= rows ? 0 : i / ACROSS;      \
                    const words *from = (const words *)&sum[(row + down) * width + j];             \
                    const words s = from[i % ACROSS] + b[i % ACROSS];                              \
                    X86_OP("vpmuldq", "=x"(v[i]), s, m[i % ACROSS]);                               \
                    X86_OP("vpmuldq", "=x"(odd), (longs)s >> 32, (longs)m[i % ACROSS] >> 32);      \
                    X86_PICK(v[i], v[i], odd, 0xdd);                                               \
                    X86_OP("vpsravd", "=x"(v[i]), v[i], places[i % ACROSS]);                       \
                }                                                                                  \
                UNROLLED for (int i = 0; i < 4; i += 2) {                                          \
                    X86_OP("vpackssdw", "=x"(v[i]), v[i], v[i + 1]);                               \
                    X86_OP("vpaddsw", "=x"(v[i]), v[i], offset);                                   \
                    v[i] = (words)((VECTOR(int16_t, n))v[i] >> 1);                                 \
                }                                                                                  \
                X86_OP("vpacksswb", "=x"(v[0]), v[0], v[2]);                                       \
                X86_OP("vpmaxsb", "=x"(v[0]), v[0], least);                                        \
                X86_OP("vpminsb", "=x"(v[0]), v[0], most);                                         \
                X86_OP("vpshufb", "=x"(v[0]), v[0], unswap);                                       \
                const words bytes = SHUFFLE(v[0], v[0], VECTOR_BY_VECTOR, n);                      \
                UNROLLED for (int i = 0; i < (height); i++)                                        \
                    if (row + i < rows)                                                            \
                        memcpy(&y[(row + i) * y_step + j], (const char *)&bytes + i * SPAN, SPAN); \
            }                                                                                      \
        }                                                                                          \
    }
#define UNSWAPPED(i, n) 0x03010200 + i % 4 * 0x04040404
#define VECTOR_BY_VECTOR(i, n) i % (n / 4) * 4 + i / (n / 4)
DEFINE_REQUANTIZE(requantize_by_8, FOR_AVX2, 8, 4)
DEFINE_REQUANTIZE(requantize_by_16, FOR_AVX2, 8, 2)
DEFINE_REQUANTIZE(requantize_avx512, FOR_AVX512, 16, 4)
#define requantize_block(y, y_step, rows, columns, ...)                                            \
    (!HAS_AVX2 || (columns) < 8 ? requantize_plainly : (columns) < 16 ? requantize_by_8            \
     : HAS_AVX512 ? requantize_avx512 : requantize_by_16)(y, y_step, rows, columns, __VA_ARGS__)
#else
#define requantize_block requantize_plainly
#endif

// clang-format on
// end of pieces

#endif
