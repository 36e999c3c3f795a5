/* What the normalisations have in common. */
#ifndef FRONTEND_ONNX_OPERATORS_NORMALIZATION_H
#define FRONTEND_ONNX_OPERATORS_NORMALIZATION_H

#include "frontend/onnx/operator.h"

/* The statistics keep the axes that they were taken over, with extent 1. */
typedef struct Standardized {
    Value *y, *mean, *variance, *inverse_deviation;
} Standardized;

/* (x - mean) / sqrt(variance + epsilon). Unless it `centers`, the mean is taken to be 0. */
Standardized standardize(Graph *g, Value *x, Axes axes, double epsilon, bool centers);
/* x * scale + bias, where both must broadcast to x. The bias may be NULL. */
Value *scale_and_shift(Graph *g, Value *x, Value *scale, Value *bias);
/* Leaves x as it is where the norm is 0. */
Value *divide_by_norm(Graph *g, Value *x, Value *norm);
/* By the L2 norm along the axis, or else by the L1 norm. */
Value *unit_length(Graph *g, Value *x, int axis, bool is_euclidean);

#endif
