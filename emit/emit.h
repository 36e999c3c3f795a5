/* The generated files. These functions print what the passes decided. */
#ifndef EMIT_EMIT_H
#define EMIT_EMIT_H

#include "aot/base/map.h"
#include "aot/ir/program.h"
#include "aot/passes/options.h"
#include "emit/writer.h"

typedef struct Emitter {
    Context *ctx;
    const Program *program;
    const Options *options;
    const char *name, *prefix; /* "model" and "MODEL" */
    const char *flags;         /* the options that shaped the output, as a user would type them */
    const char *model_sha256;
} Emitter;

const char *emit_source(const Emitter *e);
const char *emit_header(const Emitter *e);
const char *emit_weights_source(const Emitter *e);
const char *emit_manifest(const Emitter *e);

/* Shared by the files above. In c_interface.c: */
void write_summary(const Emitter *e, Writer *w);
/* The first line of every generated C file. */
const char *generated_by(const Emitter *e);
const char *header_guard(const Emitter *e);
/* The statuses, the workspace's type and the run function's prototype. */
void write_interface(const Emitter *e, Writer *w);
const char *run_signature(const Emitter *e);
const char *buffer_type_text(Context *ctx, const Buffer *buffer);
/* Whether output `index` has its run-time extents in the next one. */
bool is_bounded_output(const Program *program, int index);

/* In c_weights.c: */
void write_weights_type(const Emitter *e, Writer *w);
void write_weights(const Emitter *e, Writer *w);
/* The object that holds them. */
const char *weights_symbol(const Emitter *e);

/* In c_run.c: */
void write_run(const Emitter *e, Writer *w);

/* In c_source.c: "Conv + Relu, [1,8,8,3] -> [1,8,8,16]", and the kernel's code under a name. */
const char *kernel_summary(Context *ctx, const Kernel *kernel);
const char *kernel_text(const Emitter *e, const Kernel *kernel, const char *name);

#endif
