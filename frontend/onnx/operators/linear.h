/* What the fused operators take from the matrix products. */
#ifndef FRONTEND_ONNX_OPERATORS_LINEAR_H
#define FRONTEND_ONNX_OPERATORS_LINEAR_H

#include "frontend/onnx/operator.h"

/* x itself if the factor is 1. */
Value *scaled(Graph *g, Value *x, double factor);
Value *import_gemm(Graph *g, OnnxNode *n);
/* The bias may be NULL. */
Value *with_bias(Graph *g, Value *x, Value *bias, int axis);

#endif
