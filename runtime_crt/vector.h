/* The thin layer over each instruction set that the tiles are written in. */
#ifndef RUNTIME_CRT_VECTOR_H
#define RUNTIME_CRT_VECTOR_H

// piece: vec LANES ACCUMULATORS vec_splat vec_load vec_store vec_madd
#if !defined(AOTC_PLAIN_C) && defined(__AVX2__) && (defined(__FMA__) || defined(_MSC_VER))
#include <immintrin.h>
typedef __m256 vec;
enum { LANES = 8, ACCUMULATORS = 12 };
#define vec_splat _mm256_set1_ps
#define vec_load _mm256_loadu_ps
#define vec_store _mm256_storeu_ps
#define vec_madd _mm256_fmadd_ps
#elif !defined(AOTC_PLAIN_C) && (defined(__SSE2__) || defined(_M_X64))
#include <xmmintrin.h>
typedef __m128 vec;
enum { LANES = 4, ACCUMULATORS = 12 };
#define vec_splat _mm_set1_ps
#define vec_load _mm_loadu_ps
#define vec_store _mm_storeu_ps
#define vec_madd(a, b, sum) _mm_add_ps(_mm_mul_ps(a, b), sum)
#elif !defined(AOTC_PLAIN_C) && defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
typedef float32x4_t vec;
enum { LANES = 4, ACCUMULATORS = 24 };
#define vec_splat vdupq_n_f32
#define vec_load vld1q_f32
#define vec_store vst1q_f32
#define vec_madd(a, b, sum) vfmaq_f32(sum, a, b)
#else
typedef float vec;
enum { LANES = 1, ACCUMULATORS = 12 };
#define vec_splat(x) (x)
#define vec_load(from) (*(from))
#define vec_store(to, x) (*(to) = (x))
#define vec_madd(a, b, sum) ((a) * (b) + (sum))
#endif

// piece: UNROLLED
/* For a loop over registers, whose trip count is constant once its function is inlined. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 8
#define UNROLLED _Pragma("GCC unroll 24")
#else
#define UNROLLED
#endif

// end of pieces

#endif
