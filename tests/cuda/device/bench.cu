/* Times a fused elementwise chain beside a device-to-device copy, and a matmul beside cuBLAS. */
#include <cublas_v2.h>
#include <math.h>

#include <random>
#include <vector>

#include "chain.h"
#include "matmul.h"
#include "require.h"

static float *random_on_device(size_t count)
{
    static std::minstd_rand generator;
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::vector<float> values(count);
    for (float &value : values)
        value = uniform(generator);
    float *memory;
    REQUIRE(cudaMalloc(&memory, count * sizeof(float)));
    REQUIRE(cudaMemcpy(memory, values.data(), count * sizeof(float), cudaMemcpyHostToDevice));
    return memory;
}

static std::vector<float> on_host(const float *memory, size_t count)
{
    std::vector<float> values(count);
    REQUIRE(cudaMemcpy(values.data(), memory, count * sizeof(float), cudaMemcpyDeviceToHost));
    return values;
}

static void report(const char *name, const char *rival, const char *unit, double amount,
                   double seconds, double rival_seconds)
{
    printf("%s: %.0f %s; %s: %.0f %s; ratio %.0f%%\n", name, amount / seconds, unit, rival,
           amount / rival_seconds, unit, 100 * rival_seconds / seconds);
}

static void time_chain(cudaStream_t stream)
{
    const size_t count = CHAIN_INPUT_X_COUNT, bytes = CHAIN_INPUT_X_BYTES;
    float *x = random_on_device(count), *y = random_on_device(count);
    chain_cuda *chain;
    REQUIRE(chain_cuda_create(&chain));
    const double ours =
        seconds_for(stream, [&] { REQUIRE(chain_cuda_enqueue(chain, x, y, stream)); });
    const double copy = seconds_for(
        stream, [&] { REQUIRE(cudaMemcpyAsync(y, x, bytes, cudaMemcpyDeviceToDevice, stream)); });
    report("elementwise chain", "copy", "GB/s", 2e-9 * bytes, ours, copy);
    chain_cuda_destroy(chain);
    REQUIRE(cudaFree(x));
    REQUIRE(cudaFree(y));
}

static void time_matmul(cudaStream_t stream)
{
    const int n = MATMUL_INPUT_A_DIM0, count = n * n;
    const float one = 1, zero = 0, tolerance = 1e-2f; /* the elements are about 20 in size */
    float *a = random_on_device(count), *b = random_on_device(count), *y = random_on_device(count);
    matmul_cuda *matmul;
    cublasHandle_t cublas;
    REQUIRE(matmul_cuda_create(&matmul));
    REQUIRE(cublasCreate(&cublas));
    REQUIRE(cublasSetStream(cublas, stream));
    const double ours =
        seconds_for(stream, [&] { REQUIRE(matmul_cuda_enqueue(matmul, a, b, y, stream)); });
    const std::vector<float> got = on_host(y, count);
    const double theirs = seconds_for(stream, [&] {
        REQUIRE(
            cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, y, n));
    });
    const std::vector<float> wanted = on_host(y, count);
    for (int i = 0; i < count; i++)
        REQUIRE(!(fabsf(got[i] - wanted[i]) <= tolerance));
    report("matmul", "cuBLAS", "GFLOP/s", 2e-9 * n * count, ours, theirs);
    matmul_cuda_destroy(matmul);
    REQUIRE(cublasDestroy(cublas));
}

int main()
{
    cudaDeviceProp device;
    cudaStream_t stream;
    REQUIRE(cudaGetDeviceProperties(&device, 0));
    REQUIRE(cudaStreamCreate(&stream));
    printf("%s\n", device.name);
    time_chain(stream);
    time_matmul(stream);
}
