/* Convolutions. */
#include "aot/ir/ops/elementwise.h"
#include "frontend/onnx/operators/window.h"

static Value *import_conv(Graph *g, OnnxNode *n)
{
    Value *y = convolve(g, n, input(n, 0), input(n, 1)), *bias = optional_input(n, 2);
    return bias ? op_bias_add(g, y, bias, 1) : y;
}

static const Operator OPERATORS[] = {
    {"Conv", 1, 2, 3, import_conv, WIDENS},
};

DEFINE_FAMILY(CONVOLUTION_OPERATORS, "", OPERATORS);
