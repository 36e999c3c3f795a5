#include "aot/passes/gpu/gpu.h"

#include "aot/ir/ops/control.h"
#include "aot/passes/passes.h"

extern const Target CUDA_TARGET;

/* Each trip is launched, whether or not the data lets it run, and is part of the CUDA graph. */
enum { MOST_TRIPS = 1 << 16 };

static void list_loop_nodes(const Graph *g, Nodes *loops)
{
    EACH (Node, node, g->nodes) {
        if (node->op == &LOOP_OP)
            PUSH(g->ctx, *loops, node);
        for (int i = 0; node_body(node, i); i++)
            list_loop_nodes(node_body(node, i), loops);
    }
}

/* The loop steps come in the order of their nodes. */
static void check_loops(Context *ctx, const Steps *steps, Node ***next_loop)
{
    EACH (const Step, step, *steps) {
        const Node *node = step->kind == STEP_LOOP ? *(*next_loop)++ : NULL;
        if (node && (step->trips > MOST_TRIPS || (step->limit && step->trips < 1)))
            fail(ctx,
                 "--cuda cannot take %s: a GPU needs to know that a loop makes at most %d trips; "
                 "give the loop a constant trip count, or leave out --cuda",
                 node->origin ? origin_text(ctx, node->origin) : "a loop", MOST_TRIPS);
        check_loops(ctx, &step->body, next_loop);
        check_loops(ctx, &step->otherwise, next_loop);
    }
}

const GpuProgram *compile_for_gpu(Module *module, const Options *options)
{
    Context *ctx = module->main->ctx;
    Options own = {.name = options->name,
                   .target = &CUDA_TARGET,
                   .quantized_io = options->quantized_io,
                   .keep_channels = options->keep_channels,
                   .renames = options->renames,
                   .is_for_gpu = true,
                   .own_schedule = schedule_gpu_tiles};
    GpuProgram *gpu = NEW(ctx, GpuProgram);
    gpu->program = compile_module(module, &own);
    Nodes loops = {0};
    list_loop_nodes(module->main, &loops);
    check_loops(ctx, &gpu->program->steps, &loops.items);
    EACH (const Kernel, kernel, gpu->program->kernels) {
        Launches launches = spread_kernel(ctx, kernel);
        map_put(ctx, &gpu->launches, kernel->name, allocate_copy(ctx, &launches, sizeof launches));
        gpu->can_fail |= kernel->function->can_fail;
    }
    return gpu;
}
