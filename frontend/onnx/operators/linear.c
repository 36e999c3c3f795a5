/* Matrix products, and determinants. */
#include "frontend/onnx/operators/linear.h"

#include "aot/ir/ops/determinant.h"
#include "aot/ir/ops/elementwise.h"
#include "aot/ir/ops/matmul.h"
#include "aot/ir/ops/source.h"
#include "aot/ir/ops/view.h"

static Value *import_matmul(Graph *g, OnnxNode *n)
{
    return op_matmul(g, input(n, 0), input(n, 1));
}

static Value *gemm_operand(Graph *g, OnnxNode *n, int index, const char *flag)
{
    Value *matrix = input(n, index);
    if (matrix->shape.rank != 2)
        fail(g->ctx, "input %d must be a matrix, but is %s", index,
             value_type_text(g->ctx, matrix));
    return int_attribute(n, flag, 0) ? op_transpose(g, matrix, DIMS(1, 0)) : matrix;
}

Value *with_bias(Graph *g, Value *x, Value *bias, int axis)
{
    return bias ? op_bias_add(g, x, bias, axis) : x;
}

/* The factor is a float even where the matrices are integers. */
Value *scaled(Graph *g, Value *x, double factor)
{
    if (factor == 1)
        return x;
    DType real = dtype_is(x->dtype, KIND_FLOAT) ? x->dtype : DT_F64;
    return op_cast(g, op_with_number(g, OP_MUL, op_cast(g, x, real), factor), x->dtype);
}

Value *import_gemm(Graph *g, OnnxNode *n)
{
    Value *a = gemm_operand(g, n, 0, "transA"), *b = gemm_operand(g, n, 1, "transB");
    Value *y = scaled(g, op_matmul(g, a, b), float_attribute(n, "alpha", 1));
    Value *c = optional_input(n, 2);
    double beta = float_attribute(n, "beta", 1);
    if (n->opset < 7)
        ignore_attribute(n, "broadcast");
    if (!c || beta == 0)
        return y;
    c = scaled(g, op_trained(g, c), beta);
    if (dims_equal(c->shape, DIMS(value_dim(y, 1))) ||
        dims_equal(c->shape, DIMS(1, value_dim(y, 1))))
        return op_bias_add(g, y, op_reshape(g, c, DIMS(value_dim(y, 1))), -1);
    return op_add(g, y, op_broadcast_to(g, c, y->shape));
}

static Value *import_det(Graph *g, OnnxNode *n)
{
    return op_determinant(g, input(n, 0));
}

static const Operator OPERATORS[] = {
    {"Det", 11, 1, 1, import_det, WIDENS},
    {"Gemm", 6, 2, 3, import_gemm, WIDENS},
    {"MatMul", 1, 2, 2, import_matmul, WIDENS},
};

DEFINE_FAMILY(LINEAR_OPERATORS, "", OPERATORS);
