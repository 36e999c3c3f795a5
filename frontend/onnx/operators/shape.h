/* Lists of axes, for the operators that change some of a tensor's extents. */
#ifndef FRONTEND_ONNX_OPERATORS_SHAPE_H
#define FRONTEND_ONNX_OPERATORS_SHAPE_H

#include "frontend/onnx/operator.h"

/* The `axes` attribute in its own order, checked and never negative; all axes by default. */
Dims axes_attribute(OnnxNode *n, int rank);

#endif
