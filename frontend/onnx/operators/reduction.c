/* Reductions along axes. */
#include <math.h>

#include "aot/ir/evaluate.h"
#include "aot/ir/ops/elementwise.h"
#include "aot/ir/ops/reduce.h"
#include "aot/ir/ops/source.h"
#include "aot/ir/ops/view.h"
#include "frontend/onnx/operator.h"

/* The variants that are more than one ScalarOp. */
enum { MEAN = SCALAR_OP_COUNT, L1, SUM_SQUARE, L2, LOG_SUM, LOG_SUM_EXP };

/* The greatest element is taken off first, so that exp cannot overflow, unless it is infinite. */
static Value *log_sum_exp(Graph *g, Value *x, Axes axes)
{
    Value *greatest = op_reduce(g, OP_MAX, x, axes);
    Value *is_finite = op_with_number(g, OP_LT, op_unary(g, OP_ABS, greatest), INFINITY);
    Value *shift = op_where(g, is_finite, greatest, op_number(g, x->dtype, 0));
    Value *sum = op_reduce(g, OP_ADD, op_unary(g, OP_EXP, op_sub(g, x, shift)), axes);
    return op_add(g, op_unary(g, OP_LOG, sum), shift);
}

static Value *reduced(Graph *g, int variant, Value *x, Axes axes)
{
    if (variant >= L2 && dtype_is(x->dtype, KIND_INTEGER))
        return op_cast(g, reduced(g, variant, op_cast(g, x, DT_F64), axes), x->dtype);
    switch (variant) {
    case MEAN: return op_mean(g, x, axes);
    case L1: return op_reduce(g, OP_ADD, op_unary(g, OP_ABS, x), axes);
    case SUM_SQUARE: return op_reduce(g, OP_ADD, op_unary(g, OP_SQUARE, x), axes);
    case L2: return op_unary(g, OP_SQRT, reduced(g, SUM_SQUARE, x, axes));
    case LOG_SUM: return op_unary(g, OP_LOG, op_reduce(g, OP_ADD, x, axes));
    case LOG_SUM_EXP: return log_sum_exp(g, x, axes);
    default: return op_reduce(g, (ScalarOp)variant, x, axes);
    }
}

static Value *with_keepdims(OnnxNode *n, Value *y, Axes axes)
{
    return int_attribute(n, "keepdims", 1) ? y : op_squeeze(n->g, y, axes);
}

static Value *import_reduce(Graph *g, OnnxNode *n)
{
    int since = n->row->variant == OP_ADD ? 13 : 18;
    Value *x = input(n, 0), *list = ints_attribute_or_input(n, "axes", 1, since);
    Axes axes = 0;
    if (list && value_count(list))
        axes = axes_from_list(g->ctx, value_dims(g, list), x->shape.rank);
    bool none_means_none = n->opset >= since && int_attribute(n, "noop_with_empty_axes", 0);
    if (!axes && !none_means_none)
        axes = ALL_AXES(x->shape.rank);
    return with_keepdims(n, reduced(g, n->row->variant, x, axes), axes);
}

#define REDUCE(variant) 1, 1, 2, import_reduce, WIDENS, variant, .shape_inputs = INPUT(1)

static const Operator OPERATORS[] = {
    {"ReduceL1", REDUCE(L1)},          {"ReduceL2", REDUCE(L2)},
    {"ReduceLogSum", REDUCE(LOG_SUM)}, {"ReduceLogSumExp", REDUCE(LOG_SUM_EXP)},
    {"ReduceMax", REDUCE(OP_MAX)},     {"ReduceMean", REDUCE(MEAN)},
    {"ReduceMin", REDUCE(OP_MIN)},     {"ReduceProd", REDUCE(OP_MUL)},
    {"ReduceSum", REDUCE(OP_ADD)},     {"ReduceSumSquare", REDUCE(SUM_SQUARE)},
};

DEFINE_FAMILY(REDUCTION_OPERATORS, "", OPERATORS);
