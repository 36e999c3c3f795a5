/* Builds generated code and runs it: on the host, or on its target's emulated board. */
#ifndef AOT_CLI_TRIAL_H
#define AOT_CLI_TRIAL_H

#include "aot/cli/samples.h"

/* The prefix that the model must have been compiled with. */
#define TRIAL_NAME "tested"

typedef struct Trial {
    Map outputs; /* from result_name() to a Tensor */
    /* If it was profiled. For each kernel: instructions on a board, else nanoseconds. */
    int64_t *costs;
    int runs;
} Trial;

/* Takes --cc and --cflags from the arguments. Fails unless the run returns MODEL_OK. */
Trial run_trial(const Arguments *arguments, const Emitter *e, const Map *inputs, bool is_profiled);

#endif
