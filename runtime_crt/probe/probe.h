/* What `aotc verify` and `aotc bench` build around a model. All that a run needs lies in one block
 * of memory, which begins with a ProbeReport. It comes from the file "before", and goes to the end
 * of the file "after": see host.c and bench/firmware.c. */
#ifndef RUNTIME_CRT_PROBE_PROBE_H
#define RUNTIME_CRT_PROBE_PROBE_H

#include <stdint.h>

enum { PROBE_ALIGNMENT = 64 };

typedef struct ProbeKernel {
    uint64_t ticks;        /* of all its calls in this run */
    uint64_t fewest_ticks; /* in any run */
} ProbeKernel;

typedef struct ProbeReport {
    uint32_t kernel_count; /* this and the next are given; the run fills in the rest */
    uint32_t milliseconds; /* for how long the host repeats the run */
    uint32_t runs, status, tick_rate, size_t_bytes;
    uint64_t fewest_ticks; /* of a whole run */
    ProbeKernel kernels[];
} ProbeReport;

/* Generated for each model. */
int probe_call(unsigned char *memory);
extern const char *const probe_kernel_names[];

/* For the model's profiling hooks. */
void probe_begin(void);
void probe_end(const char *name);

int model_run(void *memory);

#endif
