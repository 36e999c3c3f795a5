/* Values for a model's ports: from files or from a seed, and how near a result must come. */
#ifndef AOT_CLI_SAMPLES_H
#define AOT_CLI_SAMPLES_H

#include "aot/cli/cli.h"
#include "frontend/onnx/outline.h"
#include "frontend/onnx/tensor_file.h"

/* The maps go from a tensor's name in the model to its Tensor. */
typedef struct Samples {
    Map inputs, outputs;
    StringList files_read;
} Samples;

/* Each source is a folder of input_N and output_N files, or TENSOR=FILE. */
Samples read_samples(Context *ctx, const Outline *outline, const StringList *sources);
/* A copy of the arguments in which the samples fix the shapes that are open. */
Arguments *with_shapes_of(const Arguments *arguments, const Outline *outline, const Map *inputs);
/* Makes up the inputs and states that the map lacks, and returns how many those were. */
int seed_inputs(const Program *program, Map *inputs);

/* The inputs then the states, and the outputs, without extents, then the states. */
Buffers ports_read(const Program *program);
Buffers ports_written(const Program *program);
/* The name in the model of what such a port holds after a run. */
const char *result_name(const Buffer *port);

/* In the port's type, and quantized if it is. The first fails unless the shapes are the same. */
Tensor input_for_port(Context *ctx, const Buffer *port, const Map *inputs);
Tensor converted_for_port(Context *ctx, const Buffer *port, const char *name, Tensor tensor);

Tolerance tolerance_for(const Arguments *arguments, Precision precision, Tensor expected);

#endif
