/* Builds generated code and runs it: on the host, or on its target's emulated board. */
#ifndef AOT_CLI_TRIAL_H
#define AOT_CLI_TRIAL_H

#include "aot/cli/samples.h"

/* Both take --cc, --cflags and --timeout from the arguments, and fail unless every run returns
 * MODEL_OK. */

/* Builds once. Returns a map for each sample, from result_name() to a Tensor. */
Map *run_samples(const Arguments *arguments, const Emitter *e, const Samples *samples);

/* Costs are instructions on a board, and else the fewest nanoseconds in any of the runs. */
typedef struct Measures {
    int runs;
    int64_t *kernel_costs, total; /* between the profiling hooks, and their sum */
    /* Of a second build, without the hooks. The bytes are measured only on a board. */
    int64_t run_cost, flash_bytes, stack_bytes;
} Measures;

Measures measure(const Arguments *arguments, const Emitter *e, const Sample *sample);

/* A copy of the arguments that compiles for a trial, with the shapes that the sample settles. */
Arguments *for_trial(const Arguments *arguments, const Sample *sample);

#endif
