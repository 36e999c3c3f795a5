/* The functions that RNN, GRU and LSTM apply to their gates. */
#ifndef FRONTEND_ONNX_OPERATORS_RECURRENT_ACTIVATION_H
#define FRONTEND_ONNX_OPERATORS_RECURRENT_ACTIVATION_H

#include "frontend/onnx/operator.h"

typedef struct GateFunction {
    const struct GateFormula *formula;
    double parameters[2]; /* alpha and beta */
} GateFunction;

/* For each direction in turn, as many as there are `defaults`, a list that ends with NULL. */
const GateFunction *read_gate_functions(OnnxNode *n, const char *const *defaults, int directions);
Value *apply_gate_function(Graph *g, const GateFunction *function, Value *x);

#endif
