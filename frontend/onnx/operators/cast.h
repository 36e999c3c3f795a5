/* ONNX's rules for the 8-bit floats, which Cast and QuantizeLinear share. */
#ifndef FRONTEND_ONNX_OPERATORS_CAST_H
#define FRONTEND_ONNX_OPERATORS_CAST_H

#include "frontend/onnx/operator.h"

/* op_cast(), by the node's `saturate` and `round_mode` attributes. */
Value *cast_by_attributes(Graph *g, OnnxNode *n, Value *x, DType to);

#endif
