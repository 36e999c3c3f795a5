/* Makes each call of the CUDA runtime fail in turn. The model must report every one of them, and
 * leave nothing allocated. */
#include <vector>

#include "binding.h"
#include "require.h"

static int create_and_run(void *const *ports)
{
    model_cuda *workspace;
    int status = model_cuda_create(&workspace);
    REQUIRE((status == 0) != (workspace != nullptr));
    if (!status)
        status = bound_run(workspace, ports);
    model_cuda_destroy(workspace);
    REQUIRE(emulator::live_objects);
    return status;
}

static void print(const char *event, int status)
{
    printf("%s: %d, %s\n", event, status, model_cuda_describe(status));
}

int main()
{
    std::vector<std::vector<char>> data;
    std::vector<void *> ports;
    for (int i = 0; i < PORT_COUNT; i++)
        ports.push_back(data.emplace_back(PORTS[i].bytes + 1).data());

    for (int call = 1; !emulator::failing_call; call++) {
        emulator::failing_call = call;
        const int status = create_and_run(ports.data());
        print(emulator::failing_call ? "no fault" : "fault", status);
    }
    emulator::failing_call = 0;

    model_cuda *workspace;
    REQUIRE(model_cuda_create(&workspace));
    ports[0] = data[0].data() + 1;
    print("misaligned", bound_enqueue(workspace, ports.data(), nullptr));
    model_cuda_destroy(workspace);

    emulator::has_device = false;
    print("no device", create_and_run(ports.data()));
}
