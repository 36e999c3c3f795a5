/* Puts convolutions on the target's own tiles, and packs their weights. That is the int8 ones, and
 * on a processor that has an FPU but no vectors the float32 ones and matmuls too. */
#include "aot/base/numbers.h"
#include "aot/ir/evaluate.h"
#include "aot/ir/ops/integer.h"
#include "aot/ir/ops/matmul.h"
#include "aot/ir/ops/patch_conv.h"
#include "aot/ir/ops/pieces.h"
#include "aot/ir/ops/source.h"
#include "aot/ir/ops/view.h"
#include "aot/passes/passes.h"

typedef struct Plan {
    PatchConvAttrs attrs;
    DotTile tile;
    int64_t groups, panels;
} Plan;

static bool is_depthwise(const ConvAttrs *conv, const Value *weights)
{
    return conv->groups > 1 && conv->groups == value_dim(weights, -1) &&
           value_dim(weights, -2) == 1 && conv->window.size.rank <= 2;
}

static Plan make_plan(Graph *g, const TileSet *tiles, const Value *x, const Value *weights,
                      const ConvAttrs *conv)
{
    Dims output = window_output_shape(g->ctx, &conv->window, x->shape);
    int64_t pixels = dims_product(dims_range(output, 0, output.rank - 1));
    bool by_channel = is_depthwise(conv, weights);
    bool has_rows = tiles->rows.name && pixels >= tiles->rows.height;
    DotTile tile = by_channel ? tiles->depthwise : has_rows ? tiles->rows : tiles->row;
    int64_t groups = by_channel ? 1 : conv->groups, filters = value_dim(weights, -1) / groups;
    tile.width = tile.width ? tile.width : (int)filters;
    PatchConvAttrs attrs = {
        .conv = *conv,
        .is_depthwise = by_channel,
        .filters = filters,
        .height = tile.height,
        .width = tile.width,
        .tile = tile.name,
        .widen = tile.widen,
        .copy = tiles->copy,
        .fill = tiles->fill,
        .requantize = tiles->requantize,
    };
    return (Plan){attrs, tile, groups, ceil_div(filters, tile.width)};
}

/* [depth, groups * filters] as [depth, groups, panels, width]. */
static Value *in_panels(Graph *g, const Plan *plan, Value *matrix)
{
    int64_t depth = value_count(matrix) / (plan->groups * plan->attrs.filters);
    Value *grouped = op_reshape(g, matrix, DIMS(depth, plan->groups, plan->attrs.filters));
    return op_reshape(g, op_pad_to(g, grouped, -1, plan->panels * plan->tile.width),
                      DIMS(depth, plan->groups, plan->panels, plan->tile.width));
}

static Value *pack_weights(Graph *g, const Plan *plan, Value *weights)
{
    DotTile tile = plan->tile;
    Value *panels = in_panels(g, plan, weights);
    int64_t depth = round_up(value_dim(panels, 0), tile.depth_unit);
    panels = op_pad_to(g, panels, 0, depth);
    if (tile.takes_even_first) {
        Dims fours = DIMS(depth / 4, 2, 2, value_count(panels) / depth);
        panels = op_move_axis(g, op_reshape(g, panels, fours), 1, 2);
    }
    Dims runs = DIMS(depth / tile.run, tile.run, plan->groups, plan->panels, tile.width);
    Value *packed = op_transpose(g, op_reshape(g, panels, runs), DIMS(2, 3, 0, 4, 1));
    packed = op_reshape(g, packed, DIMS(plan->groups, plan->panels, depth * tile.width));
    return fold_value(g, packed);
}

static Value *pack_parameter(Graph *g, const Plan *plan, Value *parameter)
{
    if (value_count(parameter) > 1)
        return fold_value(g, op_pick(g, in_panels(g, plan, parameter), 0, 0));
    Value *one = op_reshape(g, parameter, DIMS(1));
    return fold_value(g, op_broadcast_to(g, one, DIMS(plan->tile.width)));
}

/* These are weights, so the code is the same whichever way they fall. */
static Value *short_panels(Graph *g, const Plan *plan, Value *multipliers, Value *shifts)
{
    int64_t count = plan->groups * plan->panels, width = plan->tile.width;
    uint8_t *is_short = NEW_ARRAY(g->ctx, uint8_t, count);
    for (int64_t panel = 0; panel < count; panel++) {
        is_short[panel] = true;
        for (int64_t i = panel * width; i < (panel + 1) * width; i++) {
            Factor factor = {(int32_t)value_int_at(g, multipliers, i % value_count(multipliers)),
                             (int)value_int_at(g, shifts, i % value_count(shifts))};
            is_short[panel] &= factor_is_short(factor, DT_I8);
        }
    }
    return op_trained(g, op_constant(g, DT_BOOL, DIMS(plan->groups, plan->panels), is_short));
}

static bool can_tile(const Value *x, const Value *weights, DType dtype)
{
    return x->dtype == dtype && weights->dtype == dtype && value_count(x) && value_count(weights) &&
           is_stored_constant(weights);
}

static bool is_int8_conv(const Value *sums)
{
    return made_by(sums, &INTEGER_CONV_OP) && sums->dtype == DT_I32 &&
           can_tile(input_of(sums->node, INTEGER_CONV_X),
                    input_of(sums->node, INTEGER_CONV_WEIGHTS), DT_I8);
}

/* Sets the first three inputs. */
static Plan plan_integer_conv(Graph *g, const Target *target, const Node *conv, Value **inputs)
{
    Value *x = input_of(conv, INTEGER_CONV_X), *weights = input_of(conv, INTEGER_CONV_WEIGHTS);
    Plan plan = make_plan(g, target->int8_tiles, x, weights, conv->attrs);
    g->module->origin = conv->origin;
    inputs[PATCH_CONV_X] = x;
    inputs[PATCH_CONV_WEIGHTS] = pack_weights(g, &plan, weights);
    inputs[PATCH_CONV_PADDING] = input_of(conv, INTEGER_CONV_PADDING);
    return plan;
}

static Value *tile_requantized_conv(Graph *g, Node *node, void *target)
{
    if (node->op != &REQUANTIZE_OP)
        return NULL;
    const RequantizeAttrs *attrs = node->attrs;
    const Value *sums = input_of(node, REQUANTIZE_SUM);
    if (attrs->to != DT_I8 || sums->uses > 1 || !is_int8_conv(sums))
        return NULL;
    for (int i = REQUANTIZE_BIAS; i < REQUANTIZE_ZERO_POINT; i++)
        if (!input_of(node, i)->is_known)
            return NULL;
    Value *inputs[PATCH_CONV_INPUT_COUNT];
    Plan plan = plan_integer_conv(g, target, sums->node, inputs);
    for (int i = PATCH_CONV_BIAS; i <= PATCH_CONV_HIGH; i++) {
        inputs[i] = input_of(node, i - PATCH_CONV_BIAS + REQUANTIZE_BIAS);
        if (i < PATCH_CONV_ZERO_POINT)
            inputs[i] = pack_parameter(g, &plan, inputs[i]);
    }
    inputs[PATCH_CONV_IS_SHORT] =
        short_panels(g, &plan, inputs[PATCH_CONV_MULTIPLIER], inputs[PATCH_CONV_SHIFT]);
    plan.attrs.is_short = attrs->is_short;
    return op_requantized_patch_conv(g, inputs, plan.attrs);
}

static Value *tile_integer_conv(Graph *g, Node *node, void *target)
{
    if (node->op != &INTEGER_CONV_OP || !is_int8_conv(output_of(node)))
        return NULL;
    Value *inputs[PATCH_CONV_BIAS];
    Plan plan = plan_integer_conv(g, target, node, inputs);
    return op_patch_conv(g, inputs, plan.attrs);
}

static Value *tiled_float_conv(Graph *g, const Target *target, Value *x, Value *weights,
                               const ConvAttrs *conv)
{
    Plan plan = make_plan(g, target->float_tiles, x, weights, conv);
    Value *packed = pack_weights(g, &plan, weights);
    return op_patch_conv(g, (Value *[]){x, packed, op_number(g, DT_I8, 0)}, plan.attrs);
}

static Value *tile_float_product(Graph *g, Node *node, void *target)
{
    if (node->op != &CONV_OP && node->op != &MATMUL_OP)
        return NULL;
    Value *x = input_of(node, 0), *weights = input_of(node, 1);
    if (!can_tile(x, weights, DT_F32))
        return NULL;
    if (node->op == &CONV_OP)
        return tiled_float_conv(g, target, x, weights, node->attrs);
    int64_t depth = value_dim(x, -1), columns = value_dim(weights, -1);
    if (value_count(weights) != depth * columns || columns == 1)
        return NULL;
    Value *rows = op_reshape(g, x, DIMS(1, value_count(x) / depth, depth));
    Value *product =
        tiled_float_conv(g, target, rows, weights, &(ConvAttrs){window_of_size(DIMS(1)), 1});
    return op_reshape(g, product, output_of(node)->shape);
}

void choose_integer_tiles(Graph *g, const Options *options)
{
    Target *target = (Target *)options->target;
    if (target->int8_tiles) {
        graph_rewrite(g, tile_requantized_conv, target);
        graph_rewrite(g, tile_integer_conv, target);
    }
    if (target->float_tiles)
        graph_rewrite(g, tile_float_product, target);
}
