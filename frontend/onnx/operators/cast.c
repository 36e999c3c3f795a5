/* Changes of element type. */
#include "aot/ir/ops/elementwise.h"
#include "frontend/onnx/operator.h"

static Value *import_cast(Graph *g, OnnxNode *n)
{
    return op_cast(g, input(n, 0), dtype_from_onnx(g->ctx, required_int(n, "to")));
}

static const Operator OPERATORS[] = {
    {"Cast", 6, 1, 1, import_cast},
};

DEFINE_FAMILY(CAST_OPERATORS, "", OPERATORS);
