#include "aot/ir/ops/quantize.h"

#include "aot/ir/evaluate.h"
#include "aot/ir/lower.h"
#include "aot/ir/ops/elementwise.h"
#include "aot/ir/ops/fill.h"
#include "aot/ir/ops/integer.h"
#include "aot/ir/ops/matmul.h"
#include "aot/ir/ops/reduce.h"
#include "aot/ir/ops/source.h"
#include "aot/ir/ops/view.h"

static void infer_quantize(Graph *g, Node *node)
{
    expect_kind(g, node, input_of(node, QUANTIZE_X), KIND_FLOAT);
    expect_same_dtype(g, input_of(node, QUANTIZE_X), input_of(node, QUANTIZE_SCALE));
    add_broadcast_output(g, node, input_of(node, QUANTIZE_ZERO_POINT)->dtype);
}

static Expr *quantize_element(Code *c, const Node *node, const Position *at)
{
    DType to = output_of(node)->dtype;
    Expr *x = read_broadcast(c, node, QUANTIZE_X, at);
    Expr *ratio = ex_cast(c, ex_div(c, x, read_broadcast(c, node, QUANTIZE_SCALE, at)), DT_F32);
    Expr *zero = ex_cast(c, read_broadcast(c, node, QUANTIZE_ZERO_POINT, at), DT_F32);
    Expr *steps = code_let(c, "steps", ex_add(c, ex_unary(c, OP_ROUND, ratio), zero));
    Expr *low = ex_number(c, DT_F32, scalar_to_double(to, dtype_lowest(to)));
    Expr *high = ex_number(c, DT_F32, scalar_to_double(to, dtype_highest(to)));
    /* A NaN fails the comparison, and so becomes the lowest. */
    steps = code_let(c, "raised", ex_select(c, ex_binary(c, OP_GT, steps, low), steps, low));
    steps = ex_select(c, ex_binary(c, OP_LT, steps, high), steps, high);
    return ex_unchecked_cast(c, steps, to);
}

const Op QUANTIZE_OP = {"quantize", FUSION_ELEMENTWISE,
                        INPUT_NAMES("weight", "scale", "zero_point"), .infer = infer_quantize,
                        .element = quantize_element};

Value *op_quantize(Graph *g, Value *x, Value *scale, Value *zero_point)
{
    if (!dtype_is(zero_point->dtype, KIND_INTEGER) || dtype_info(zero_point->dtype)->bits > 16)
        fail(g->ctx, "nothing can be quantized to %s", dtype_name(zero_point->dtype));
    return graph_apply(g, &QUANTIZE_OP, NULL, (Value *[]){x, scale, zero_point}, 3);
}

static void infer_dequantize(Graph *g, Node *node)
{
    expect_kind(g, node, input_of(node, QUANTIZE_X), KIND_NUMBER);
    expect_kind(g, node, input_of(node, QUANTIZE_SCALE), KIND_FLOAT);
    expect_same_dtype(g, input_of(node, QUANTIZE_X), input_of(node, QUANTIZE_ZERO_POINT));
    add_broadcast_output(g, node, DT_F32);
}

static Expr *dequantize_element(Code *c, const Node *node, const Position *at)
{
    Expr *x = ex_cast(c, read_broadcast(c, node, QUANTIZE_X, at), DT_F32);
    Expr *zero = ex_cast(c, read_broadcast(c, node, QUANTIZE_ZERO_POINT, at), DT_F32);
    Expr *scale = ex_cast(c, read_broadcast(c, node, QUANTIZE_SCALE, at), DT_F32);
    return ex_mul(c, zero->kind == EXPR_LITERAL && !zero->literal.u ? x : ex_sub(c, x, zero),
                  scale);
}

const Op DEQUANTIZE_OP = {"dequantize", FUSION_ELEMENTWISE,
                          INPUT_NAMES("weight", "scale", "zero_point"), .infer = infer_dequantize,
                          .element = dequantize_element};

Value *op_dequantize(Graph *g, Value *x, Value *scale, Value *zero_point)
{
    return graph_apply(g, &DEQUANTIZE_OP, NULL, (Value *[]){x, scale, zero_point}, 3);
}

static void infer_flip_sign(Graph *g, Node *node)
{
    static const DType FLIPPED[DTYPE_COUNT] = {
        [DT_U8] = DT_I8, [DT_I8] = DT_U8, [DT_U16] = DT_I16, [DT_I16] = DT_U16};
    ENSURE(FLIPPED[input_of(node, 0)->dtype]);
    add_broadcast_output(g, node, FLIPPED[input_of(node, 0)->dtype]);
}

static Expr *flip_sign_element(Code *c, const Node *node, const Position *at)
{
    DType to = output_of(node)->dtype;
    Expr *operands[] = {ex_cast(c, read_input(c, node, 0, at), DT_I32),
                        ex_number(c, DT_I32, 1 << (dtype_info(to)->bits - 1))};
    return ex_cast(c, ex_unchecked(c, dtype_is(to, KIND_SIGNED) ? OP_SUB : OP_ADD, operands), to);
}

const Op FLIP_SIGN_OP = {"flip_sign", FUSION_ELEMENTWISE, .infer = infer_flip_sign,
                         .element = flip_sign_element};

Value *op_flip_sign(Graph *g, Value *x)
{
    if (made_by(x, &FLIP_SIGN_OP))
        return input_of(x->node, 0);
    return graph_apply(g, &FLIP_SIGN_OP, NULL, &x, 1);
}

Value *op_to_signed(Graph *g, Value *x)
{
    return x->dtype == DT_U8 || x->dtype == DT_U16 ? op_flip_sign(g, x) : x;
}

int magnitude_bits(DType dtype)
{
    return dtype_info(dtype)->bits - dtype_is(dtype, KIND_SIGNED);
}

int carry_bits(int64_t count)
{
    int bits = 0;
    while (INT64_C(1) << bits < count)
        bits++;
    return bits;
}

DType dtype_for_bits(int bits)
{
    return bits <= 30 ? DT_I32 : DT_I64;
}

bool is_per_channel(const Value *parameter)
{
    return value_count(parameter) == 1 || value_count(parameter) == value_dim(parameter, -1);
}

int varying_axis(const Value *parameter)
{
    for (int i = 0; i < parameter->shape.rank; i++)
        if (parameter->shape.at[i] == value_count(parameter))
            return i;
    return parameter->shape.rank ? -1 : 0;
}

/* Where a reshape puts a parameter that varies along one axis; NULL if it does not keep that. */
static Value *reshaped_parameter(Graph *g, Value *parameter, Dims to, Dims from)
{
    int axis = varying_axis(parameter);
    for (int i = 0; axis >= 0 && i < to.rank; i++)
        if (to.at[i] == from.at[axis] &&
            dims_product(dims_range(to, 0, i)) == dims_product(dims_range(from, 0, axis)))
            return op_reshape(g, parameter, dims_with(dims_filled(to.rank, 1), i, to.at[i]));
    return NULL;
}

static bool varies_along(Graph *g, Value *known, int axis)
{
    int64_t stride = dims_strides(known->shape).at[axis], extent = value_dim(known, axis);
    for (int64_t i = 0; i < value_count(known); i++)
        if (i / stride % extent && value_int_at(g, known, i) != value_int_at(g, known, i - stride))
            return true;
    return false;
}

static Value *spread_and_viewed(Graph *g, const Node *view, Value *parameter)
{
    return op_applied_to(g, view, op_broadcast_to(g, parameter, input_of(view, 0)->shape));
}

/* Keeps one item of each axis along which the result repeats. That is found from where the items
 * go, and not from their values, which retraining changes. */
static Value *compactly_viewed(Graph *g, const Node *view, Value *parameter)
{
    Value *places = op_iota(g, DT_I32, DIMS(value_count(parameter)), 0);
    places = spread_and_viewed(g, view, op_reshape(g, places, parameter->shape));
    bool is_spread = value_count(parameter) == value_count(input_of(view, 0));
    parameter = spread_and_viewed(g, view, parameter);
    for (int i = 0; i < places->shape.rank && places->is_known && !is_spread; i++)
        if (!varies_along(g, places, i))
            parameter = op_slice(g, parameter, i, 0, 1);
    return parameter;
}

Value *op_applied_to(Graph *g, const Node *node, Value *x)
{
    size_t bytes = (size_t)node->inputs.count * sizeof(Value *);
    Value **inputs = allocate_copy(g->ctx, node->inputs.items, bytes);
    inputs[0] = x;
    return graph_apply(g, node->op, node->attrs, inputs, node->inputs.count);
}

Value *viewed_parameter(Graph *g, const Node *view, Value *parameter)
{
    if (!parameter || value_count(parameter) == 1)
        return parameter ? op_reshape(g, parameter, SCALAR_SHAPE) : NULL;
    Dims from = input_of(view, 0)->shape;
    parameter = op_reshape(g, parameter, dims_to_rank(parameter->shape, from.rank));
    if (view->op == &TRANSPOSE_OP)
        return op_transpose(g, parameter, transpose_axes(view));
    Value *small = view->op == &RESHAPE_OP
                       ? reshaped_parameter(g, parameter, output_of(view)->shape, from)
                       : NULL;
    return small ? small : compactly_viewed(g, view, parameter);
}

static Operands signed_operands(Graph *g, Operands o)
{
    expect_same_dtype(g, o.x, o.x_zero);
    expect_same_dtype(g, o.weights, o.weights_zero);
    Value **all[] = {&o.x, &o.x_zero, &o.weights, &o.weights_zero};
    for (int i = 0; i < COUNT_OF(all); i++)
        *all[i] = op_to_signed(g, *all[i]);
    return o;
}

static bool is_all_zero(Graph *g, Value *value)
{
    for (int64_t i = 0; value->is_known && i < value_count(value); i++)
        if (value_int_at(g, value, i))
            return false;
    return value->is_known;
}

static Value *centred(Graph *g, Value *x, Value *zero, DType dtype)
{
    Value *wide = op_cast(g, x, dtype);
    return op_sub(g, wide, op_cast(g, zero, dtype));
}

Products op_quantized_conv(Graph *g, Operands operands, ConvAttrs conv)
{
    Operands o = signed_operands(g, operands);
    op_conv(g, o.x, op_zeros(g, o.x->dtype, o.weights->shape), conv); /* checks the shapes */
    int last = o.weights->shape.rank - 1;
    Dims filter = dims_with(o.weights->shape, last, 1);
    bool is_symmetric = is_all_zero(g, o.weights_zero);
    Products p = {.bits = magnitude_bits(o.x->dtype) + magnitude_bits(o.weights->dtype) +
                          !is_symmetric + carry_bits(dims_product(filter))};
    IntegerConvAttrs attrs = {conv, dtype_for_bits(p.bits)};
    Value *padding = op_reshape(g, o.x_zero, SCALAR_SHAPE);
    if (!is_symmetric && conv.groups > 1 && magnitude_bits(o.weights->dtype) < 15) {
        p.sums =
            op_integer_conv(g, o.x, centred(g, o.weights, o.weights_zero, DT_I16), padding, attrs);
    } else {
        p.sums = op_integer_conv(g, o.x, o.weights, padding, attrs);
        if (!is_symmetric) {
            Dims ones = conv.groups > 1 ? o.weights->shape : filter;
            Value *totals = op_integer_conv(g, o.x, op_ones(g, DT_I8, ones), padding, attrs);
            p.sums = op_sub(g, p.sums, op_mul(g, totals, op_cast(g, o.weights_zero, attrs.sum)));
        }
    }
    Value *totals =
        op_reduce(g, OP_ADD, centred(g, o.weights, o.weights_zero, attrs.sum), ALL_AXES(last));
    totals = op_reshape(g, totals, DIMS(value_dim(o.weights, -1)));
    p.bias = op_mul(g, totals, op_unary(g, OP_NEG, op_cast(g, padding, attrs.sum)));
    return p;
}

/* Any shapes and zero points, on operands that are widened first. */
static Products widened_matmul(Graph *g, Operands o)
{
    Products p = {.bits = dtype_info(o.x->dtype)->bits + dtype_info(o.weights->dtype)->bits +
                          carry_bits(value_dim(o.x, -1))};
    Value *x = centred(g, o.x, o.x_zero, dtype_for_bits(p.bits));
    p.sums = op_matmul(g, x, centred(g, o.weights, o.weights_zero, x->dtype));
    p.bias = op_number(g, x->dtype, 0);
    return p;
}

Products op_quantized_matmul(Graph *g, Operands o)
{
    Value *x = o.x, *weights = o.weights;
    Dims shape = op_matmul(g, x, op_zeros(g, x->dtype, weights->shape))->shape;
    int64_t depth = value_dim(x, -1), columns = value_dim(weights, -1);
    if (weights->shape.rank < 2 || value_count(weights) != depth * columns ||
        !value_count(weights) || value_count(o.x_zero) != 1 || !is_per_channel(o.weights_zero))
        return widened_matmul(g, o);
    o.x = op_reshape(g, op_to_signed(g, x), DIMS(1, value_count(x) / depth, depth));
    o.x_zero = op_to_signed(g, o.x_zero);
    o.weights = op_reshape(g, weights, DIMS(1, depth, columns));
    o.weights_zero = op_reshape(g, o.weights_zero, DIMS(value_count(o.weights_zero)));
    Products p = op_quantized_conv(g, o, (ConvAttrs){window_of_size(DIMS(1)), 1});
    p.sums = op_reshape(g, p.sums, shape);
    return p;
}
