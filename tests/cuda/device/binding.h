/* A model with its ports as an array, so that one program can drive any model. The harness writes
 * these for each, and this header gives the rest of model.h's CUDA functions. */
#ifndef CUDA_BINDING_H
#define CUDA_BINDING_H

#include <cuda_runtime.h>
#include <stddef.h>

struct Port {
    bool is_input;
    size_t bytes;
};

extern "C" {
typedef struct model_cuda model_cuda;
int model_cuda_create(model_cuda **workspace);
int model_cuda_wait(model_cuda *workspace, cudaStream_t stream);
void model_cuda_destroy(model_cuda *workspace);
const char *model_cuda_describe(int status);
}

extern const Port PORTS[];
extern const int PORT_COUNT;
int bound_run(model_cuda *workspace, void *const *ports);
int bound_enqueue(model_cuda *workspace, void *const *ports, cudaStream_t stream);

#endif
