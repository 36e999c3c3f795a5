/* Classifies one picture three ways, with the code of `aotc fashion.onnx -o fashion.c --cuda`: on
 * the processor, on the GPU from host memory, and on the GPU from device memory. */
#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "fashion.h"

enum { SIDE = FASHION_INPUT_IMAGE_DIM3, CLASS_COUNT = FASHION_OUTPUT_PROBABILITIES_COUNT };

static void check(int status)
{
    if (status != FASHION_OK) {
        fprintf(stderr, "compare: %s\n", fashion_cuda_describe(status));
        exit(EXIT_FAILURE);
    }
}

static void check(cudaError_t error)
{
    check(error == cudaSuccess ? FASHION_OK : FASHION_ERROR_CUDA + (int)error);
}

/* A waist and two legs. Trousers are class 1. */
static void draw_trousers(float *image)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            image[y * SIDE + x] = x >= 9 && x < 19 && (y < 9 || x < 13 || x >= 15) ? 0.8f : 0;
}

/* As an application whose data is already on the GPU would do it. */
static void run_on_device_memory(fashion_cuda *gpu, const float *image, float *probabilities)
{
    float *input, *output;
    cudaStream_t stream;
    check(cudaMalloc((void **)&input, FASHION_INPUT_IMAGE_BYTES));
    check(cudaMalloc((void **)&output, FASHION_OUTPUT_PROBABILITIES_BYTES));
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMemcpyAsync(input, image, FASHION_INPUT_IMAGE_BYTES, cudaMemcpyHostToDevice, stream));

    check(fashion_cuda_enqueue(gpu, input, output, stream));

    check(cudaMemcpyAsync(probabilities, output, FASHION_OUTPUT_PROBABILITIES_BYTES,
                          cudaMemcpyDeviceToHost, stream));
    check(fashion_cuda_wait(gpu, stream));
    check(cudaStreamDestroy(stream));
    check(cudaFree(input));
    check(cudaFree(output));
}

/* Returns whether the result is the processor's, but for rounding. */
static bool report(const char *way, const float *probabilities, const float *on_processor)
{
    int best = 0;
    bool agrees = true;
    for (int i = 0; i < CLASS_COUNT; i++) {
        best = probabilities[i] > probabilities[best] ? i : best;
        agrees = agrees && fabsf(probabilities[i] - on_processor[i]) < 1e-4f;
    }
    printf("%-20s class %d, %.1f%%\n", way, best, 100.0 * probabilities[best]);
    return agrees;
}

int main()
{
    static fashion_workspace workspace;
    float image[FASHION_INPUT_IMAGE_COUNT], on_processor[CLASS_COUNT];
    float from_host[CLASS_COUNT], from_device[CLASS_COUNT];
    draw_trousers(image);
    check(fashion_run(&workspace, image, on_processor));
    report("processor", on_processor, on_processor);

    fashion_cuda *gpu;
    check(fashion_cuda_create(&gpu));
    check(fashion_cuda_run(gpu, image, from_host));
    run_on_device_memory(gpu, image, from_device);
    fashion_cuda_destroy(gpu);

    const bool agrees = report("GPU, host memory", from_host, on_processor) &&
                        report("GPU, device memory", from_device, on_processor);
    return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
