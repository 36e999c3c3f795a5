/* Runs a model as an application with data on the device would. */
#ifndef CUDA_ON_DEVICE_H
#define CUDA_ON_DEVICE_H

#include <vector>

#include "binding.h"
#include "require.h"

/* Each port has an allocation of its own, and the run is a graph that the caller captured. */
class DeviceRun
{
  public:
    explicit DeviceRun(model_cuda *workspace) : workspace(workspace), ports(PORT_COUNT)
    {
        cudaGraph_t captured;
        for (int i = 0; i < PORT_COUNT; i++)
            REQUIRE(cudaMalloc(&ports[i], (PORTS[i].bytes + 3) / 4 * 4));
        REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        REQUIRE(bound_enqueue(workspace, ports.data(), stream));
        REQUIRE(cudaStreamEndCapture(stream, &captured));
        REQUIRE(cudaGraphInstantiateWithFlags(&graph, captured, 0));
        REQUIRE(cudaGraphDestroy(captured));
    }

    ~DeviceRun()
    {
        REQUIRE(cudaGraphExecDestroy(graph));
        REQUIRE(cudaStreamDestroy(stream));
        for (void *port : ports)
            REQUIRE(cudaFree(port));
    }

    /* Inputs are copied back too, so that the caller can see that they have not changed. */
    int run(void *const *host)
    {
        for (int i = 0; i < PORT_COUNT; i++)
            if (PORTS[i].is_input)
                REQUIRE(cudaMemcpyAsync(ports[i], host[i], PORTS[i].bytes, cudaMemcpyHostToDevice,
                                        stream));
        launch();
        for (int i = 0; i < PORT_COUNT; i++)
            REQUIRE(
                cudaMemcpyAsync(host[i], ports[i], PORTS[i].bytes, cudaMemcpyDeviceToHost, stream));
        return model_cuda_wait(workspace, stream);
    }

    void launch()
    {
        REQUIRE(cudaGraphLaunch(graph, stream));
    }

    cudaStream_t stream;

  private:
    model_cuda *workspace;
    std::vector<void *> ports;
    cudaGraphExec_t graph;
};

#endif
