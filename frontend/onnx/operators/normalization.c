/* Normalisations, and softmax. */
#include "aot/ir/ops/elementwise.h"
#include "aot/ir/ops/reduce.h"
#include "aot/ir/ops/view.h"
#include "frontend/onnx/operator.h"

/* As a scale and a shift, which fold into a convolution before it. */
static Value *import_batch_normalization(Graph *g, OnnxNode *n)
{
    Value *x = input(n, 0), *p[5];
    ignore_attribute(n, "momentum");
    if (int_attribute(n, "training_mode", 0) || !int_attribute(n, "spatial", 1))
        fail(g->ctx, "it is in training mode; export the model for inference");
    for (int i = 1; i < 5; i++)
        p[i] = op_cast(g, input(n, i), x->dtype);
    Value *variance = op_with_number(g, OP_ADD, p[4], float_attribute(n, "epsilon", 1e-5F));
    Value *scale = op_div(g, p[1], op_unary(g, OP_SQRT, variance));
    Value *shift = op_sub(g, p[2], op_mul(g, p[3], scale));
    return op_bias_add(g, op_mul(g, x, op_along_axis(g, scale, 1, x->shape.rank)), shift, 1);
}

/* Before opset 13 it runs over all the axes from `axis` on, as one. */
static Value *import_softmax(Graph *g, OnnxNode *n)
{
    Value *x = input(n, 0);
    int axis = axis_attribute(n, "axis", n->opset < 13 ? 1 : -1, x->shape.rank);
    if (n->opset >= 13)
        return op_softmax(g, x, axis, n->row->variant);
    return op_reshape(g, op_softmax(g, op_flatten(g, x, axis), 1, n->row->variant), x->shape);
}

static const Operator OPERATORS[] = {
    {"BatchNormalization", 6, 5, 5, import_batch_normalization, WIDENS},
    {"LogSoftmax", 1, 1, 1, import_softmax, WIDENS, true},
    {"Softmax", 1, 1, 1, import_softmax, WIDENS, false},
};

DEFINE_FAMILY(NORMALIZATION_OPERATORS, "", OPERATORS);
