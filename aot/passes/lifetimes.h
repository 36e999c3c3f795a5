/* The analyses behind the memory plan. */
#ifndef AOT_PASSES_LIFETIMES_H
#define AOT_PASSES_LIFETIMES_H

#include "aot/ir/program.h"

/* Sets each buffer's first_step and last_step. Ports live from the start, or to the end. */
void find_lifetimes(Program *program);

/* Lets each kernel that can write its result over an input that it is the last to read. */
void compute_in_place(Program *program);

/* All that are in the workspace. */
Buffers workspace_buffers(const Program *program);

#endif
