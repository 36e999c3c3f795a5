/* Reductions along axes. */
#include "aot/ir/evaluate.h"
#include "aot/ir/ops/reduce.h"
#include "aot/ir/ops/view.h"
#include "frontend/onnx/operator.h"

static Value *import_reduce(Graph *g, OnnxNode *n)
{
    int since = n->row->variant == OP_ADD ? 13 : 18;
    Value *x = input(n, 0), *list = ints_attribute_or_input(n, "axes", 1, since);
    Axes axes = list ? axes_from_list(g->ctx, value_dims(g, list), x->shape.rank) : 0;
    bool none_means_none = n->opset >= since && int_attribute(n, "noop_with_empty_axes", 0);
    if (!axes && !none_means_none)
        axes = ALL_AXES(x->shape.rank);
    Value *y = op_reduce(g, (ScalarOp)n->row->variant, x, axes);
    return int_attribute(n, "keepdims", 1) ? y : op_squeeze(g, y, axes);
}

static const Operator OPERATORS[] = {
    {"ReduceMax", 1, 1, 2, import_reduce, WIDENS, OP_MAX, .shape_inputs = INPUT(1)},
    {"ReduceMin", 1, 1, 2, import_reduce, WIDENS, OP_MIN, .shape_inputs = INPUT(1)},
    {"ReduceProd", 1, 1, 2, import_reduce, WIDENS, OP_MUL, .shape_inputs = INPUT(1)},
    {"ReduceSum", 1, 1, 2, import_reduce, WIDENS, OP_ADD, .shape_inputs = INPUT(1)},
};

DEFINE_FAMILY(REDUCTION_OPERATORS, "", OPERATORS);
