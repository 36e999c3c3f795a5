/* Convolutions. */
#include "frontend/onnx/operators/window.h"

static Value *import_conv(Graph *g, OnnxNode *n)
{
    return with_filter_bias(g, convolve(g, n, input(n, 0), input(n, 1)), optional_input(n, 2));
}

static const Operator OPERATORS[] = {
    {"Conv", 1, 2, 3, import_conv, WIDENS},
};

DEFINE_FAMILY(CONVOLUTION_OPERATORS, "", OPERATORS);
