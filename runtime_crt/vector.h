/* Vectors of floats, and the choice of their width for the processor. */
#ifndef RUNTIME_CRT_VECTOR_H
#define RUNTIME_CRT_VECTOR_H

#include "runtime_crt/kernel.h"

// piece: LANES ISA DISPATCHES
/* How many floats the build's own instruction set takes at once. */
#if defined(AOTC_LANES)
#define LANES AOTC_LANES
#elif defined(__GNUC__) && defined(__AVX__)
#ifdef __AVX512F__
#define LANES 16
#else
#define LANES 8
#endif
#elif defined(__GNUC__) && (defined(__SSE2__) || defined(__aarch64__) || defined(__wasm_simd128__))
#define LANES 4
#else
#define LANES 1
#endif
#if LANES == 4 && defined(__x86_64__) && !defined(_MSC_VER) && !defined(AOTC_LANES) && \
    !defined(AOTC_NO_DISPATCH)
#define DISPATCHES
#endif
#ifdef __GNUC__
#define ISA const int lanes __attribute__((unused))
#else
#define ISA const int lanes
#endif

// clang-format off
// piece: VARIANTS
/* Makes layer_NAME from vector_NAME, which has `count` buffers. A build for plain x86-64 gets a
 * copy for each instruction set, and runs the widest that the processor has. */
#define VARIANT(type, give, function, name, count, lanes) \
    KERNEL type function(PARAMETERS_##count) { give vector_##name(lanes, ARGUMENTS_##count); }
#ifdef DISPATCHES
#define HAS(feature) __builtin_cpu_supports(feature)
#define VARIANTS(type, give, name, count)                                                       \
    __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma")))                           \
    VARIANT(type, give, avx512_##name, name, count, 16)                                         \
    __attribute__((target("avx2,fma"))) VARIANT(type, give, avx2_##name, name, count, 8)        \
    VARIANT(type, give, sse2_##name, name, count, 4)                                            \
    static type layer_##name(PARAMETERS_##count) {                                              \
        give (HAS("avx512vl") && HAS("avx512bw") && HAS("avx512dq") ? avx512_##name             \
              : HAS("avx2") && HAS("fma") ? avx2_##name : sse2_##name)(ARGUMENTS_##count); }
#else
#define VARIANTS(type, give, name, count) VARIANT(type, give, layer_##name, name, count, LANES)
#endif

// clang-format on
// piece: VECTORISED
#define VECTORISED(name, count) VARIANTS(void, , name, count)

// piece: VECTORISED_WITH_STATUS
#define VECTORISED_WITH_STATUS(name, count) VARIANTS(int, return, name, count)

// piece: UNROLLED
/* For a loop over registers, whose trip count is constant once its function is inlined. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLLED _Pragma("clang loop unroll(full)")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define UNROLLED _Pragma("GCC unroll 24")
#else
#define UNROLLED
#endif

// end of pieces

#endif
