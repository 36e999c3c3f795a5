/* Runs a model on samples: on the host, or on its target's emulated board. */
#ifndef AOT_CLI_TRIAL_H
#define AOT_CLI_TRIAL_H

#include "aot/cli/job.h"

/* Returns the job_results() of each. A sample that lacks a state is given the one that the run
 * before it left. */
Map *run_samples(const Arguments *arguments, const Emitter *e, const Samples *samples);

#endif
