/* Requantizes a block of sums to int8 on application processors. */
#ifndef RUNTIME_CRT_TILES_INT8_VECTOR_REQUANTIZE_H
#define RUNTIME_CRT_TILES_INT8_VECTOR_REQUANTIZE_H

#include "runtime_crt/tiles_int8_vector.h"

// clang-format off
// piece: requantize_block
/* Stores sum[rows][columns] by requantize_short(), which every factor suits. */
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

/* Four vectors at a time, from `height` rows. PLACES loads the shifts as SCALE wants them. SCALE
 * leaves twice the result, rounded down, and NARROW finishes all four into bytes. */
#define DEFINE_REQUANTIZE(name, target, n, height, PLACES, SCALE, NARROW)                          \
    target static inline void name(REQUANTIZE_PARAMETERS)                                          \
    {                                                                                              \
        typedef STORED_VECTOR(uint32_t, n) words;                                                  \
        enum { ACROSS = 4 / (height), SPAN = ACROSS * (n) };                                       \
        const VECTOR(int8_t, n) zero = {0};                                                        \
        const VECTOR(int8_t, n) least = zero + (int8_t)low, most = zero + (int8_t)high;            \
        (void)all_rows;                                                                            \
        for (int next = 0; next < columns; next += SPAN) {                                         \
            const int j = next + SPAN <= columns ? next : columns - SPAN;                          \
            words b[ACROSS], m[ACROSS], places[ACROSS], v[4];                                      \
            UNROLLED for (int i = 0; i < ACROSS; i++) {                                            \
                b[i] = ((const words *)&bias[j])[i];                                               \
                m[i] = ((const words *)&multiplier[j])[i];                                         \
                PLACES(places[i], &shift[j + i * (n)], n);                                         \
            }                                                                                      \
            for (int row = 0; row < rows; row += (height)) {                                       \
                UNROLLED for (int i = 0; i < 4; i++) {                                             \
                    const int down = i < ACROSS || row + i / ACROSS >= rows ? 0 : i / ACROSS;      \
                    v[i] = ((const words *)&sum[(row + down) * width + j])[i % ACROSS];            \
                    v[i] += b[i % ACROSS];                                                         \
                    SCALE(v[i], m[i % ACROSS], places[i % ACROSS], n);                             \
                }                                                                                  \
                NARROW(v, 2 * zero_point + 1, least, most, n);                                     \
                const words bytes = v[0];                                                          \
                UNROLLED for (int i = 0; i < (height); i++)                                        \
                    if (row + i < rows)                                                            \
                        memcpy(&y[(row + i) * y_step + j], (const char *)&bytes + i * SPAN, SPAN); \
            }                                                                                      \
        }                                                                                          \
    }

#ifdef INT8_VECTORS
typedef VECTOR(int8_t, 4) Int8x16;
typedef VECTOR(short, 4) Int16x8;
typedef VECTOR(int, 4) Int32x4;
typedef VECTOR(uint32_t, 4) Uint32x4;
/* PACK_32 and PACK_16 join two vectors into one of numbers half as wide, and saturate. */
#ifdef INT8_NEON
#define NEON_PACK(type, half, whole, from, a, b) __extension__({ type packed;                      \
    __asm__("sqxtn %0." half ", %1." from "\n\tsqxtn2 %0." whole ", %2." from                      \
            : "=&w"(packed) : "w"(a), "w"(b)); packed; })
#define PACK_32(a, b) NEON_PACK(Int16x8, "4h", "8h", "4s", a, b)
#define PACK_16(a, b) NEON_PACK(Int8x16, "8b", "16b", "8h", a, b)
#define PLACE(shift) (uint32_t)(-1 - (shift))
#define BASELINE_SCALE(v, m, places, n)                                                            \
    __asm__("sqdmulh %0.4s, %0.4s, %1.4s" : "+w"(v) : "w"(m));                                     \
    __asm__("sshl %0.4s, %0.4s, %1.4s" : "+w"(v) : "w"(places))
#else
#ifdef INT8_X86
#define PACK_32 __builtin_ia32_packssdw128
#define PACK_16 __builtin_ia32_packsswb128
#define ODD_LANES(v) (Int32x4)((VECTOR(uint64_t, 4))v >> 32)
#define PRODUCTS(y, a, b) y[0] = (Uint32x4)__builtin_ia32_pmuludq128((Int32x4)a, (Int32x4)b);      \
                          y[1] = (Uint32x4)__builtin_ia32_pmuludq128(ODD_LANES(a), ODD_LANES(b))
#define UPPER_HALF(i, n) (i | 1) + i % 2 * n
#else
#define PACK_32 __builtin_wasm_narrow_s_i16x8_i32x4
#define PACK_16 __builtin_wasm_narrow_s_i8x16_i16x8
#define EXTMUL(part, y, a, b) __asm__("local.get %1\n\tlocal.get %2\n\ti64x2.extmul_" part         \
                                      "_i32x4_u\n\tlocal.set %0" : "=r"(y) : "r"(a), "r"(b))
#define PRODUCTS(y, a, b) EXTMUL("low", y[0], a, b); EXTMUL("high", y[1], a, b)
#define UPPER_HALF(i, n) 2 * i + 1
#endif
ALWAYS_INLINE Uint32x4 upper_products(Uint32x4 a, Uint32x4 b)
{
    Uint32x4 products[2];
    PRODUCTS(products, a, b);
    return SHUFFLE(products[0], products[1], UPPER_HALF, 4);
}
/* These cannot shift each lane by its own count, so they multiply by a power of two. */
#define PLACE(shift) 0x80000000u >> (shift)
#define BASELINE_SCALE(v, m, powers, n)                                                            \
    v = upper_products(v, m) - (-(v >> 31) & m) - (-(m >> 31) & v);                                \
    v = upper_products(2 * v + 0x80000000u, powers) - (powers >> 1)
#endif
#define BASELINE_PLACES(places, from, n)                                                           \
    places = __extension__(words){PLACE((from)[0]), PLACE((from)[1]), PLACE((from)[2]),            \
                                  PLACE((from)[3])}
#define HALVED(v, offset) ((Int32x4)v + (offset)) >> 1
#define BASELINE_NARROW(v, offset, least, most, n) do {                                            \
    const Int16x8 upper_row = PACK_32(HALVED(v[0], offset), HALVED(v[1], offset));                 \
    const Int16x8 lower_row = PACK_32(HALVED(v[2], offset), HALVED(v[3], offset));                 \
    Int8x16 steps = (Int8x16)PACK_16(upper_row, lower_row);                                        \
    steps ^= (steps ^ least) & (Int8x16)(steps < least);                                           \
    v[0] = (words)(steps ^ ((steps ^ most) & (Int8x16)(steps > most))); } while (0)
DEFINE_REQUANTIZE(requantize_baseline, FOR_BASELINE, 4, 2, BASELINE_PLACES, BASELINE_SCALE,
                  BASELINE_NARROW)
#endif

#if defined(INT8_X86)
/* From the products on, each four columns are in the order 0, 2, 1, 3, until `unswap`. */
#define AVX_PLACES(places, from, n)                                                                \
    X86_LOAD("vpmovsxbd", places, from, n); X86_PICK(places, places, places, 0xd8)
#define AVX_SCALE(v, m, places, n) do { words odd;                                                 \
    X86_OP("vpmuldq", "=x"(odd), (VECTOR(uint64_t, n))v >> 32, (VECTOR(uint64_t, n))m >> 32);      \
    X86_OP("vpmuldq", "=x"(v), v, m);                                                              \
    X86_PICK(v, v, odd, 0xdd);                                                                     \
    X86_OP("vpsravd", "=x"(v), v, places); } while (0)
#define UNSWAPPED(i, n) 0x03010200 + i % 4 * 0x04040404
#define VECTOR_BY_VECTOR(i, n) i % (n / 4) * 4 + i / (n / 4)
#define AVX_NARROW(v, offset, least, most, n) do {                                                 \
    const words unswap = {EACH_OF_##n(UNSWAPPED, 0, n)};                                           \
    UNROLLED for (int i = 0; i < 4; i += 2) {                                                      \
        X86_OP("vpackssdw", "=x"(v[i]), v[i], v[i + 1]);                                           \
        X86_OP("vpaddsw", "=x"(v[i]), v[i], (VECTOR(short, n))zero + (short)(offset));             \
        v[i] = (words)((VECTOR(short, n))v[i] >> 1);                                               \
    }                                                                                              \
    X86_OP("vpacksswb", "=x"(v[0]), v[0], v[2]);                                                   \
    X86_OP("vpmaxsb", "=x"(v[0]), v[0], least);                                                    \
    X86_OP("vpminsb", "=x"(v[0]), v[0], most);                                                     \
    X86_OP("vpshufb", "=x"(v[0]), v[0], unswap);                                                   \
    v[0] = SHUFFLE(v[0], v[0], VECTOR_BY_VECTOR, n); } while (0)
DEFINE_REQUANTIZE(requantize_by_8, FOR_AVX2, 8, 4, AVX_PLACES, AVX_SCALE, AVX_NARROW)
DEFINE_REQUANTIZE(requantize_by_16, FOR_AVX2, 8, 2, AVX_PLACES, AVX_SCALE, AVX_NARROW)
DEFINE_REQUANTIZE(requantize_avx512, FOR_AVX512, 16, 4, AVX_PLACES, AVX_SCALE, AVX_NARROW)
#define requantize_vectors(columns) (!HAS_AVX2 ? requantize_baseline : (columns) < 16              \
    ? requantize_by_8 : HAS_AVX512 ? requantize_avx512 : requantize_by_16)
#elif defined(INT8_VECTORS)
#define requantize_vectors(columns) requantize_baseline
#else
#define requantize_vectors(columns) requantize_plainly
#endif
#define requantize_block(y, y_step, rows, columns, ...)                                            \
    ((columns) < 8 ? requantize_plainly : requantize_vectors(columns))(                            \
        y, y_step, rows, columns, __VA_ARGS__)

// clang-format on
// end of pieces

#endif
