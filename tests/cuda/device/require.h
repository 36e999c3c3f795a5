/* What the programs here share: stopping at an error, and timing. */
#ifndef CUDA_REQUIRE_H
#define CUDA_REQUIRE_H

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <chrono>

/* For any call that returns 0 when it succeeds. */
#define REQUIRE(call) require_zero((int)(call), #call)

inline void require_zero(int status, const char *call)
{
    if (status) {
        fprintf(stderr, "%s returned %d\n", call, status);
        exit(EXIT_FAILURE);
    }
}

/* The seconds that one call of `enqueue` keeps the stream busy: the median of several rounds. */
template <typename Enqueue>
double seconds_for(cudaStream_t stream, Enqueue enqueue)
{
    constexpr int ROUNDS = 7, CALLS = 20;
    double seconds[ROUNDS];
    for (double &round : seconds) {
        REQUIRE(cudaStreamSynchronize(stream));
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < CALLS; i++)
            enqueue();
        REQUIRE(cudaStreamSynchronize(stream));
        round = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(seconds, seconds + ROUNDS);
    return seconds[ROUNDS / 2] / CALLS;
}

#endif
