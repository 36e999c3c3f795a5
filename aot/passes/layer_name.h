#ifndef AOT_PASSES_LAYER_NAME_H
#define AOT_PASSES_LAYER_NAME_H

#include "aot/base/context.h"

/* What a node's or a weight's name says of its layer, as lower-case words: "block1_conv" for
 * "/block1/conv/Conv" or "block1.conv.weight". NULL if it says nothing, or only gives a number
 * that the exporter will change after the next edit, as in "Conv_12" or "onnx::MatMul_87". */
const char *layer_name(Context *ctx, const char *name);

/* "MaxPool" as "max_pool". */
const char *snake_case(Context *ctx, const char *name);

#endif
