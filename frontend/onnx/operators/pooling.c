/* Pooling. */
#include "frontend/onnx/operators/pooling.h"

#include "aot/base/numbers.h"
#include "aot/ir/ops/elementwise.h"
#include "aot/ir/ops/reduce.h"
#include "aot/ir/ops/source.h"
#include "aot/ir/ops/view.h"

static Window pool_window(OnnxNode *n, const Value *x)
{
    required_attribute(n, "kernel_shape", ATTRIBUTE_INTS);
    return window_attributes(n, x, dims_attribute(n, "kernel_shape", SCALAR_SHAPE));
}

/* ceil_mode adds a last, partial window, unless that would start past the data. */
static Window with_ceil_mode(OnnxNode *n, const Value *x, Window window)
{
    for (int i = 0; int_attribute(n, "ceil_mode", 0) && i < window.size.rank; i++) {
        int64_t data_end = window.before.at[i] + x->shape.at[i + 1], stride = window.strides.at[i];
        int64_t span = window_span(&window, i);
        int64_t last = ceil_div(data_end + window.after.at[i] - span, stride) * stride;
        last -= last >= data_end ? stride : 0;
        window.after.at[i] = max64(last + span - data_end, 0);
    }
    return window;
}

static Value *import_max_pool(Graph *g, OnnxNode *n)
{
    Value *x = channels_last(g, input(n, 0));
    ignore_attribute(n, "storage_order");
    return channels_first(
        g, op_pool(g, x, (PoolAttrs){with_ceil_mode(n, x, pool_window(n, x)), OP_MAX}));
}

/* How many taps of each window along an axis lie in [first, end): one number if all agree. */
static Value *tap_counts(Graph *g, const Value *sums, const Window *window, int axis, int64_t first,
                         int64_t end)
{
    int64_t extent = sums->shape.at[axis + 1], dilation = window->dilations.at[axis];
    double *counts = NEW_ARRAY(g->ctx, double, extent + 1);
    bool all_agree = true;
    for (int64_t i = 0; i < extent; i++) {
        int64_t start = i * window->strides.at[axis] - window->before.at[axis];
        int64_t first_tap = max64(ceil_div(first - start, dilation), 0);
        counts[i] = (double)max64(
            min64(ceil_div(end - start, dilation), window->size.at[axis]) - first_tap, 1);
        all_agree = all_agree && counts[i] == counts[0];
    }
    if (all_agree)
        return op_number(g, sums->dtype, counts[0]);
    return op_along_axis(g, op_table(g, sums->dtype, DIMS(extent), counts), axis + 1,
                         sums->shape.rank);
}

Value *average_pool(Graph *g, OnnxNode *n, Value *x)
{
    Window padded = pool_window(n, x), window = with_ceil_mode(n, x, padded);
    Value *sums = op_pool(g, x, (PoolAttrs){window, OP_ADD}), *counts = op_number(g, x->dtype, 1);
    bool counts_padding = int_attribute(n, "count_include_pad", 0);
    for (int i = 0; i < window.size.rank; i++) {
        int64_t first = counts_padding ? -padded.before.at[i] : 0;
        int64_t end = x->shape.at[i + 1] + (counts_padding ? padded.after.at[i] : 0);
        counts = op_mul(g, counts, tap_counts(g, sums, &window, i, first, end));
    }
    return op_div(g, sums, counts);
}

static Value *import_average_pool(Graph *g, OnnxNode *n)
{
    return channels_first(g, average_pool(g, n, channels_last(g, input(n, 0))));
}

static Value *import_global_pool(Graph *g, OnnxNode *n)
{
    Value *x = input(n, 0);
    Axes spatial = ALL_AXES(x->shape.rank) & ~ALL_AXES(2);
    return n->row->variant == OP_MAX ? op_reduce(g, OP_MAX, x, spatial) : op_mean(g, x, spatial);
}

static const Operator OPERATORS[] = {
    {"AveragePool", 1, 1, 1, import_average_pool, WIDENS},
    {"GlobalAveragePool", 1, 1, 1, import_global_pool, WIDENS, OP_ADD},
    {"GlobalMaxPool", 1, 1, 1, import_global_pool, WIDENS, OP_MAX},
    {"MaxPool", 1, 1, 1, import_max_pool, WIDENS},
};

DEFINE_FAMILY(POOLING_OPERATORS, "", OPERATORS);
