/* Tiles for int8 on application processors. They take what those in tiles_int8.h take. */
#ifndef RUNTIME_CRT_TILES_INT8_VECTOR_H
#define RUNTIME_CRT_TILES_INT8_VECTOR_H

#include "runtime_crt/tiles_int8.h"

// piece: widen_row
/* Makes a row of pairs[height][depth / 2], each of two neighbours. */
ALWAYS_INLINE void widen_row(int32_t *pairs, int row, const int8_t *restrict x, int depth)
{
    unsigned char *restrict bytes = (unsigned char *)&pairs[row * depth / 2];
    for (int k = 0; k < depth; k++) {
        const int16_t wide = (int16_t)x[k];
        memcpy(&bytes[2 * k], &wide, sizeof wide);
    }
}

// clang-format off
// piece: wide_dot
/* For 16 filters, each with four weights side by side in the order 0, 2, 1, 3. The sums of pairs
 * of 16-bit products are exact, where those of x86's byte products would saturate. */
#if !defined(AOTC_PLAIN_C) && defined(__GNUC__) && defined(__SSE2__)
#define DEFINE_WIDE_DOT(name, bytes, multiply_pairs, height)                                     \
    static inline void name(int32_t *sum, const int32_t *pairs, const int8_t *weight, int depth) \
    {                                                                                            \
        typedef int words __attribute__((vector_size(bytes), aligned(1), may_alias));            \
        typedef short halves __attribute__((vector_size(bytes)));                                \
        typedef unsigned short bits __attribute__((vector_size(bytes)));                         \
        const int n = (bytes) / 4;                                                               \
        const words zero = {0};                                                                  \
        for (int column = 0; column < 16; column += 2 * n) {                                     \
            words acc[2 * (height)];                                                             \
            UNROLLED for (int i = 0; i < 2 * (height); i++)                                      \
                acc[i] = zero;                                                                   \
            for (int k = 0; k < depth / 2; k += 2) {                                             \
                const words *w = (const words *)&weight[k * 32 + column * 4];                    \
                UNROLLED for (int i = 0; i < 4 * (height); i++) {                                \
                    const int j = i % 2, row = i / 2 % (height), odd = i / (2 * (height));       \
                    const halves x = (halves)(zero + pairs[row * (depth / 2) + k + odd]);        \
                    const halves high = odd ? (halves)w[j] : (halves)((bits)w[j] << 8);          \
                    acc[2 * row + j] += (words)multiply_pairs(x, high >> 8);                     \
                    __asm__("" : "+x"(acc[2 * row + j])); /* or GCC regroups, and spills */      \
                }                                                                                \
            }                                                                                    \
            UNROLLED for (int i = 0; i < 2 * (height); i++)                                      \
                *(words *)&sum[i / 2 * 16 + column + i % 2 * n] = acc[i];                        \
        }                                                                                        \
    }
#define AVX2_DOT(height) __attribute__((target("avx2"))) \
    DEFINE_WIDE_DOT(dot_avx2_##height, 32, __builtin_ia32_pmaddwd256, height)
#define SSE2_DOT(height) DEFINE_WIDE_DOT(dot_sse2_##height, 16, __builtin_ia32_pmaddwd128, height)
#if defined(__AVX2__)
#define WIDE_DOTS(height) AVX2_DOT(height)
#define wide_dot(height, ...) dot_avx2_##height(__VA_ARGS__)
#elif defined(DISPATCHES)
#define WIDE_DOTS(height) AVX2_DOT(height) SSE2_DOT(height)
#define wide_dot(height, ...) \
    (__builtin_cpu_supports("avx2") ? dot_avx2_##height : dot_sse2_##height)(__VA_ARGS__)
#else
#define WIDE_DOTS(height) SSE2_DOT(height)
#define wide_dot(height, ...) dot_sse2_##height(__VA_ARGS__)
#endif
#else
#define WIDE_DOTS(height)
ALWAYS_INLINE void wide_dot(int height, int32_t *restrict sum, const int32_t *pairs,
                            const int8_t *w, int depth)
{
    memset(sum, 0, sizeof *sum * 16 * (size_t)height);
    for (int k = 0; k < depth; k += 4, w += 64) {
        for (int i = 0; i < height; i++) {
            int16_t x[4];
            memcpy(x, &pairs[(i * depth + k) / 2], sizeof x);
            for (int j = 0; j < 16; j++)
                sum[i * 16 + j] += x[0] * w[4 * j] + x[2] * w[4 * j + 1] + x[1] * w[4 * j + 2] +
                                   x[3] * w[4 * j + 3];
        }
    }
}
#endif

// piece: wide_dot_1x16
WIDE_DOTS(1)
#define wide_dot_1x16(sum, pairs, weight, depth) wide_dot(1, sum, pairs, weight, depth)

// piece: wide_dot_4x16
WIDE_DOTS(4)
#define wide_dot_4x16(sum, pairs, weight, depth) wide_dot(4, sum, pairs, weight, depth)

// clang-format on
// piece: FOR_AVX2 HAS_AVX2
#if !defined(AOTC_PLAIN_C) && defined(__GNUC__) && defined(__AVX2__)
#include <immintrin.h>
#define FOR_AVX2 ALWAYS_INLINE
#define HAS_AVX2 1
#elif !defined(AOTC_PLAIN_C) && defined(DISPATCHES)
#include <immintrin.h>
#define FOR_AVX2 static inline __attribute__((target("avx2")))
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#endif

// piece: depthwise_row
#ifdef FOR_AVX2
/* Eight channels of two taps, interleaved and widened. */
FOR_AVX2 __m256i tap_pair(const int8_t *tap, int step, int has_second)
{
    const __m128i second =
        has_second ? _mm_loadl_epi64((const void *)&tap[step]) : _mm_setzero_si128();
    return _mm256_cvtepi8_epi16(_mm_unpacklo_epi8(_mm_loadl_epi64((const void *)tap), second));
}

FOR_AVX2 void depthwise_avx2(int32_t *sum, const int8_t *x, const int8_t *weight, int channels,
                             int ny, int y_step, int nx, int x_step)
{
    for (int next = 0; next < channels; next += 8) {
        const int c = next + 8 <= channels ? next : channels - 8;
        __m256i acc = _mm256_setzero_si256();
        for (int ky = 0; ky < ny; ky++) {
            UNROLLED
            for (int kx = 0; kx < nx; kx += 2) {
                const __m256i a = tap_pair(&x[ky * y_step + kx * x_step + c], x_step, kx + 1 < nx);
                const __m256i b =
                    tap_pair(&weight[(ky * nx + kx) * channels + c], channels, kx + 1 < nx);
                acc = _mm256_add_epi32(acc, _mm256_madd_epi16(a, b));
            }
        }
        _mm256_storeu_si256((void *)&sum[c], acc);
    }
}
#endif

/* All the channels are one panel. */
ALWAYS_INLINE void depthwise_row(int32_t *restrict sum, const int8_t *restrict x,
                                 const int8_t *restrict weight, int channels, int ny, int y_step,
                                 int nx, int x_step)
{
#ifdef FOR_AVX2
    if (channels >= 8 && HAS_AVX2) {
        depthwise_avx2(sum, x, weight, channels, ny, y_step, nx, x_step);
        return;
    }
#endif
    memset(sum, 0, sizeof *sum * (size_t)channels);
    for (int ky = 0; ky < ny; ky++, weight += nx * channels) {
        for (int c = 0; c < channels; c++) {
            int32_t acc = sum[c];
            UNROLLED
            for (int kx = 0; kx < nx; kx++)
                acc += (int16_t)(x[ky * y_step + kx * x_step + c] * weight[kx * channels + c]);
            sum[c] = acc;
        }
    }
}

// piece: requantize_rows
#ifdef FOR_AVX2
/* requantize_short(), eight columns at a time. */
FOR_AVX2 void requantize_avx2(int8_t *y, int y_step, int rows, int columns, const int32_t *sum,
                              int width, const int32_t *bias, const int32_t *multiplier,
                              const int8_t *shift, int32_t zero_point, int32_t low, int32_t high)
{
    const __m256i offset = _mm256_set1_epi32(2 * zero_point + 1);
    const __m128i least = _mm_set1_epi8((char)low), most = _mm_set1_epi8((char)high);
    for (int next = 0; next < columns; next += 8) {
        const int j = next + 8 <= columns ? next : columns - 8;
        const __m256i b = _mm256_loadu_si256((const void *)&bias[j]);
        const __m256i m = _mm256_loadu_si256((const void *)&multiplier[j]);
        const __m256i places = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)&shift[j]));
        for (int i = 0; i < rows; i++) {
            const __m256i s =
                _mm256_add_epi32(_mm256_loadu_si256((const void *)&sum[i * width + j]), b);
            const __m256i even = _mm256_srli_epi64(_mm256_mul_epi32(s, m), 32);
            const __m256i odd =
                _mm256_mul_epi32(_mm256_srli_epi64(s, 32), _mm256_srli_epi64(m, 32));
            const __m256i halves = _mm256_srav_epi32(_mm256_blend_epi32(even, odd, 0xaa), places);
            const __m256i wide = _mm256_srai_epi32(_mm256_add_epi32(halves, offset), 1);
            __m128i v =
                _mm_packs_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
            v = _mm_min_epi8(_mm_max_epi8(_mm_packs_epi16(v, v), least), most);
            _mm_storel_epi64((void *)&y[i * y_step + j], v);
        }
    }
}
#endif

/* As requantize_tile(). */
ALWAYS_INLINE void requantize_rows(int8_t *restrict y, int y_step, int rows, int columns,
                                   const int32_t *sum, int height, int width, const int32_t *bias,
                                   const int32_t *multiplier, const int8_t *shift,
                                   int32_t zero_point, int32_t low, int32_t high)
{
    (void)height;
#ifdef FOR_AVX2
    if (columns >= 8 && HAS_AVX2) {
        requantize_avx2(y, y_step, rows, columns, sum, width, bias, multiplier, shift, zero_point,
                        low, high);
        return;
    }
#endif
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            y[i * y_step + j] =
                (int8_t)requantize_short(add_bias(sum[i * width + j], bias[j]), multiplier[j],
                                         shift[j], zero_point, low, high);
}

// end of pieces

#endif
