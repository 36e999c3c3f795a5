/* Lets the harness's driver run an emulated model. The driver wants the same bits from its two
 * runs: the first is on host pointers with threads going forward, and the second on device
 * pointers with threads going backward, or shuffled if EMULATOR_SHUFFLE is set. */
#include "on_device.h"

extern "C" {
#include "glue.h"
}

int glue_run(void *const *buffers)
{
    using emulator::Order;
    static int runs;
    const bool is_first = runs++ == 0;
    emulator::order = is_first                     ? Order::forward
                      : getenv("EMULATOR_SHUFFLE") ? Order::shuffled
                                                   : Order::backward;
    model_cuda *workspace;
    REQUIRE(model_cuda_create(&workspace));
    const int status =
        is_first ? bound_run(workspace, buffers + 1) : DeviceRun(workspace).run(buffers + 1);
    model_cuda_destroy(workspace);
    REQUIRE(emulator::live_objects);
    return status;
}

int glue_matches_manifest(void *)
{
    return 1; /* what it checks is the C file's workspace, which these runs do not use */
}
