/* Operators whose data holds indices. */
#include "aot/ir/ops/dynamic.h"
#include "aot/ir/ops/take.h"
#include "frontend/onnx/operator.h"

static Value *import_gather(Graph *g, OnnxNode *n)
{
    Value *x = input(n, 0);
    return op_take(g, x, input(n, 1), axis_attribute(n, "axis", 0, x->shape.rank));
}

static Value *import_one_hot(Graph *g, OnnxNode *n)
{
    Value *indices = input(n, 0), *values = op_reshape(g, input(n, 2), DIMS(2));
    Value *off = op_pick(g, values, 0, 0), *on = op_pick(g, values, 0, 1);
    return op_dyn_one_hot(g, indices, off, on, input(n, 1),
                          axis_attribute(n, "axis", -1, indices->shape.rank + 1));
}

static const Operator OPERATORS[] = {
    {"Gather", 1, 2, 2, import_gather},
    {"OneHot", 9, 3, 3, import_one_hot, .shape_inputs = INPUT(1)},
};

DEFINE_FAMILY(INDEXING_OPERATORS, "", OPERATORS);
