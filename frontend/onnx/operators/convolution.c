/* Convolutions. */
#include "frontend/onnx/operators/linear.h"
#include "frontend/onnx/operators/window.h"

static Value *import_conv(Graph *g, OnnxNode *n)
{
    return with_bias(g, convolve(g, n, input(n, 0), input(n, 1)), optional_input(n, 2), 1);
}

static const Operator OPERATORS[] = {
    {"Conv", 1, 2, 3, import_conv, WIDENS},
};

DEFINE_FAMILY(CONVOLUTION_OPERATORS, "", OPERATORS);
