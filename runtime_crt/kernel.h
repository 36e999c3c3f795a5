/* How the functions of a generated file are declared. */
#ifndef RUNTIME_CRT_KERNEL_H
#define RUNTIME_CRT_KERNEL_H

// piece: KERNEL
/* GCC's -O2 alone leaves most loops scalar. None of these options changes a result. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && \
    !defined(__OPTIMIZE_SIZE__) && (defined(__SSE2__) || defined(__ARM_NEON))
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic", "no-trapping-math")
#endif

/* Each layer keeps its own stack frame, and its own line in a profile. */
#ifdef __GNUC__
#define KERNEL static __attribute__((noinline))
#else
#define KERNEL static
#endif

// end of pieces

#endif
