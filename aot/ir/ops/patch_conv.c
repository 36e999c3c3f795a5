#include "aot/ir/ops/patch_conv.h"

#include "aot/base/numbers.h"
#include "aot/base/text.h"
#include "aot/ir/lower.h"
#include "aot/ir/reach.h"

#define CALL(c, name, ...) \
    code_call(c, name, (Expr *[]){__VA_ARGS__}, COUNT_OF(((Expr *[]){__VA_ARGS__})))

/* What the loops of one kernel share. */
typedef struct Kernel {
    Code *c;
    const Node *node;
    const PatchConvAttrs *attrs;
    const Window *window;
    Dims input, pixels;
    int64_t groups, panels;
    int64_t channels;            /* that one group reads */
    int64_t depth, padded_depth; /* the values in a window, and those that the tile takes */
    Var *buffers[PATCH_CONV_INPUT_COUNT], *patch;
    Expr *scalars[PATCH_CONV_INPUT_COUNT];
} Kernel;

/* Where one pixel's window lies in the input. */
typedef struct Place {
    Position corner; /* of its first tap, which may be in the padding */
    Expr *is_inside; /* NULL if that is always so */
} Place;

static DType sum_dtype(const Node *node)
{
    return input_of(node, PATCH_CONV_X)->dtype == DT_I8 ? DT_I32 : DT_F32;
}

static bool requantizes(const Node *node)
{
    return node->inputs.count == PATCH_CONV_INPUT_COUNT;
}

static Access patch_conv_access(const Node *node, int input)
{
    (void)node;
    bool is_scalar =
        input == PATCH_CONV_PADDING || (input >= PATCH_CONV_ZERO_POINT && input <= PATCH_CONV_HIGH);
    return is_scalar ? ACCESS_REPEATED : ACCESS_MEMORY;
}

static int64_t depth_of(const Node *node)
{
    const ConvAttrs *conv = node->attrs;
    return dims_product(conv->window.size) * value_dim(input_of(node, PATCH_CONV_X), -1) /
           conv->groups;
}

static Kernel begin_kernel(Code *c, const Node *node)
{
    const PatchConvAttrs *attrs = node->attrs;
    Dims packed = input_of(node, PATCH_CONV_WEIGHTS)->shape, output = output_of(node)->shape;
    Kernel k = {c, node, attrs, &attrs->conv.window, input_of(node, PATCH_CONV_X)->shape};
    k.pixels = dims_range(output, 0, output.rank - 1);
    k.groups = packed.at[0];
    k.panels = packed.at[1];
    k.channels = k.input.at[k.input.rank - 1] / k.groups;
    k.depth = dims_product(k.window->size) * k.channels;
    k.padded_depth = attrs->is_depthwise ? k.depth : packed.at[2] / attrs->width;
    /* A store of a byte may alias anything, so the scalars are loaded once, here. */
    for (int i = 0; i < node->inputs.count; i++) {
        if (patch_conv_access(node, i) == ACCESS_MEMORY)
            k.buffers[i] = input_buffer(c, node, i);
        else
            k.scalars[i] = code_let(c, format(c->ctx, "%s_value", node->op->input_names[i]),
                                    read_input_at(c, node, i, ex_int(c, 0)));
    }
    return k;
}

static Expr *start_of(const Kernel *k, Var *array)
{
    return ex_address(k->c, array, ex_int(k->c, 0));
}

static Expr *in_bytes(const Kernel *k, Expr *count)
{
    return ex_times(k->c, count, dtype_storage_bytes(k->buffers[PATCH_CONV_X]->dtype));
}

static Expr *input_from(const Kernel *k, const Position *at)
{
    Code *c = k->c;
    Dims steps = dims_strides(k->input);
    Expr *offset = ex_int(c, 0);
    for (int i = 0; i < at->rank; i++)
        offset = ex_times_plus(c, at->at[i], steps.at[i], offset);
    return ex_address_within(c, k->buffers[PATCH_CONV_X], offset, offset,
                             ex_int(c, dims_product(k->input)));
}

static void require(Code *c, Place *place, ScalarOp comparison, Expr *index, int64_t bound)
{
    Expr *holds = ex_binary(c, comparison, index, ex_int(c, bound));
    place->is_inside = place->is_inside ? ex_binary(c, OP_AND, place->is_inside, holds) : holds;
}

static Place locate(const Kernel *k, Expr *pixel, Expr *group)
{
    Code *c = k->c;
    const Window *window = k->window;
    Place place = {position_join(position_from_offset(c, pixel, k->pixels),
                                 POSITION(ex_times(c, group, k->channels)))};
    for (int i = 0; i < window->size.rank; i++) {
        Expr *start = ex_times_plus(c, place.corner.at[i + 1], window->strides.at[i],
                                    ex_int(c, -window->before.at[i]));
        int64_t last = k->input.at[i + 1] - window_span(window, i);
        if (start->min < 0 || start->max > last)
            start = code_let(c, window_axis_name(c->ctx, 'i', window, i), start);
        if (start->min < 0)
            require(c, &place, OP_GE, start, 0);
        if (start->max > last)
            require(c, &place, OP_LE, start, last);
        place.corner.at[i + 1] = start;
    }
    return place;
}

/* The taps along an axis that fall inside the input. */
static void clip_taps(const Kernel *k, const Place *place, int axis, Expr *bounds[2])
{
    Code *c = k->c;
    const char *name = window_axis_name(c->ctx, 'k', k->window, axis);
    int64_t dilation = k->window->dilations.at[axis];
    for (int i = 0; i < 2; i++) {
        Expr *edge = ex_int(c, i ? k->input.at[axis + 1] : 0);
        Expr *distance = ex_sub(c, edge, place->corner.at[axis + 1]);
        distance = ex_binary(c, OP_MAX, distance, ex_int(c, 0));
        Expr *taps = ex_quotient(c, ex_plus(c, distance, dilation - 1), dilation);
        taps = ex_binary(c, OP_MIN, taps, ex_int(c, k->window->size.at[axis]));
        bounds[i] = code_let(c, format(c->ctx, "%s_%s", name, i ? "end" : "first"), taps);
    }
}

/* Copies the window's taps, or only those inside the input, in runs as long as can be. */
static void copy_taps(const Kernel *k, const Place *place, Expr *patch_start, bool is_clipped)
{
    Code *c = k->c;
    const Window *window = k->window;
    int depth = code_depth(c), rank = window->size.rank;
    Position from = place->corner;
    Expr *tap_count = ex_int(c, 1), *first_tap = ex_int(c, 0), *bounds[MAX_RANK][2];
    for (int i = 0; i < rank; i++) {
        bounds[i][0] = ex_int(c, 0);
        bounds[i][1] = ex_int(c, window->size.at[i]);
        if (is_clipped)
            clip_taps(k, place, i, bounds[i]);
    }
    for (int i = 0; i < rank; i++) {
        Expr *tap = bounds[i][0];
        if (i == rank - 1 && window->dilations.at[i] == 1 && k->groups == 1)
            tap_count = ex_sub(c, bounds[i][1], tap);
        else
            tap = code_for_range(c, window_axis_name(c->ctx, 'k', window, i), tap, bounds[i][1]);
        from.at[i + 1] = ex_times_plus(c, tap, window->dilations.at[i], from.at[i + 1]);
        first_tap = ex_times_plus(c, first_tap, window->size.at[i], tap);
    }
    if (tap_count->min <= 0)
        code_if(c, ex_binary(c, OP_GT, tap_count, ex_int(c, 0)));
    CALL(c, k->attrs->copy,
         ex_address(c, k->patch, ex_times_plus(c, first_tap, k->channels, patch_start)),
         input_from(k, &from), in_bytes(k, ex_times(c, tap_count, k->channels)));
    code_end_to(c, depth);
}

static void gather_at_border(const Kernel *k, const Place *place, Expr *patch_start)
{
    CALL(k->c, k->attrs->fill, ex_address(k->c, k->patch, patch_start),
         k->scalars[PATCH_CONV_PADDING], in_bytes(k, ex_int(k->c, k->depth)));
    copy_taps(k, place, patch_start, true);
}

static void gather(const Kernel *k, const Place *place, Expr *patch_start)
{
    if (place->is_inside)
        code_if(k->c, place->is_inside);
    copy_taps(k, place, patch_start, false);
    if (place->is_inside) {
        code_else(k->c);
        gather_at_border(k, place, patch_start);
        code_end(k->c);
    }
}

static void add_patch(Kernel *k, int64_t rows)
{
    Code *c = k->c;
    int64_t count = rows * k->padded_depth;
    k->patch = scratch_buffer(c, "patch", k->buffers[PATCH_CONV_X]->dtype, count);
    if (k->padded_depth > k->depth)
        CALL(c, k->attrs->fill, start_of(k, k->patch), ex_int(c, 0), in_bytes(k, ex_int(c, count)));
}

/* One tile's sums. */
typedef struct Sums {
    Var *array;
    Expr *start;
    Expr *first_pixel, *group, *panel;
} Sums;

static Expr *filter_parameter(const Kernel *k, int input, const Sums *sums)
{
    bool is_shared = input_of(k->node, input)->shape.rank == 1;
    Expr *panel = ex_times_plus(k->c, sums->group, k->panels, sums->panel);
    return ex_address(k->c, k->buffers[input],
                      ex_times(k->c, panel, is_shared ? 0 : k->attrs->width));
}

/* How many items the block that begins at `start` has. */
static Expr *block_size(Code *c, Expr *start, int64_t size, int64_t extent)
{
    return ex_binary(c, OP_MIN, ex_sub(c, ex_int(c, extent), start), ex_int(c, size));
}

static void call_requantize(const Kernel *k, const char *piece, const Sums *sums)
{
    Code *c = k->c;
    const PatchConvAttrs *attrs = k->attrs;
    int64_t y_step = k->groups * attrs->filters;
    Expr *filter = ex_times(c, sums->panel, attrs->width);
    Expr *offset = ex_times_plus(c, sums->first_pixel, y_step,
                                 ex_times_plus(c, sums->group, attrs->filters, filter));
    Expr *end = ex_times(c, ex_plus(c, sums->first_pixel, attrs->height), y_step);
    Expr *y = ex_address_within(c, output_buffer(c, k->node, 0), offset, offset, end);
    CALL(c, piece, y, ex_int(c, y_step),
         block_size(c, sums->first_pixel, attrs->height, dims_product(k->pixels)),
         block_size(c, filter, attrs->width, attrs->filters),
         ex_address(c, sums->array, sums->start), ex_int(c, attrs->height), ex_int(c, attrs->width),
         filter_parameter(k, PATCH_CONV_BIAS, sums),
         filter_parameter(k, PATCH_CONV_MULTIPLIER, sums),
         filter_parameter(k, PATCH_CONV_SHIFT, sums), k->scalars[PATCH_CONV_ZERO_POINT],
         k->scalars[PATCH_CONV_LOW], k->scalars[PATCH_CONV_HIGH]);
}

static void store_requantized(const Kernel *k, const Sums *sums)
{
    Code *c = k->c;
    Expr *panel = ex_times_plus(c, sums->group, k->panels, sums->panel);
    if (!k->attrs->is_short)
        code_if(c, ex_load(c, k->buffers[PATCH_CONV_IS_SHORT], panel));
    call_requantize(k, k->attrs->requantize, sums);
    if (!k->attrs->is_short) {
        code_else(c);
        call_requantize(k, "requantize_any_tile", sums);
    }
}

static void run_tail(const Kernel *k, Expr *pixel, Expr *channel, Expr *sum)
{
    Position at = position_join(position_from_offset(k->c, pixel, k->pixels), POSITION(channel));
    at.offset = ex_times_plus(k->c, pixel, k->groups * k->attrs->filters, channel);
    lower_tail(k->c, &at, sum);
}

static void store_through_tail(const Kernel *k, const Sums *sums)
{
    Code *c = k->c;
    const PatchConvAttrs *attrs = k->attrs;
    Expr *first_filter = ex_times(c, sums->panel, attrs->width);
    Expr *pixel =
        code_for_block(c, "pixel", sums->first_pixel, attrs->height, dims_product(k->pixels));
    Expr *filter = code_for_block(c, "c", first_filter, attrs->width, attrs->filters);
    Expr *in_tile = ex_times_plus(c, ex_sub(c, pixel, sums->first_pixel), attrs->width,
                                  ex_sub(c, filter, first_filter));
    run_tail(k, pixel, ex_times_plus(c, sums->group, attrs->filters, filter),
             ex_load(c, sums->array, in_tile));
}

static bool is_padded(const Window *window)
{
    return !dims_all(window->before, 0) || !dims_all(window->after, 0);
}

/* One pixel's window as a row of values: in the patch if there is one, and otherwise in place. */
static Expr *window_row(const Kernel *k, Expr *pixel, Expr *group, Expr *patch_start)
{
    Place place = locate(k, pixel, group);
    if (!k->patch)
        return input_from(k, &place.corner);
    gather(k, &place, patch_start);
    return start_of(k, k->patch);
}

/* In a short last tile, the other rows keep what the tile before it had. */
static Expr *tile_rows(const Kernel *k, const Sums *sums)
{
    Code *c = k->c;
    const PatchConvAttrs *attrs = k->attrs;
    Expr *pixel =
        code_for_block(c, "pixel", sums->first_pixel, attrs->height, dims_product(k->pixels));
    Expr *row = ex_sub(c, pixel, sums->first_pixel);
    Expr *rows =
        window_row(k, pixel, sums->group, ex_times(c, row, attrs->widen ? 0 : k->padded_depth));
    if (attrs->widen) {
        Var *pairs = scratch_buffer(c, "pairs", DT_I32, attrs->height * k->padded_depth / 2);
        CALL(c, attrs->widen, start_of(k, pairs), row, rows, ex_int(c, k->padded_depth));
        rows = start_of(k, pairs);
    }
    code_end(c);
    return rows;
}

static void write_dense(Kernel *k)
{
    Code *c = k->c;
    const PatchConvAttrs *attrs = k->attrs;
    int64_t patch_rows = attrs->widen ? 1 : attrs->height;
    if (patch_rows > 1 || k->padded_depth != k->channels || is_padded(k->window))
        add_patch(k, patch_rows);
    Expr *tile = code_for(c, attrs->height > 1 ? "tile" : "pixel",
                          ceil_div(dims_product(k->pixels), attrs->height));
    Sums sums = {.start = ex_int(c, 0), .first_pixel = ex_times(c, tile, attrs->height)};
    sums.group = code_for(c, "group", k->groups);
    Expr *rows = tile_rows(k, &sums);
    sums.panel = code_for(c, "panel", k->panels);
    sums.array = code_array(c, "sum", sum_dtype(k->node), attrs->height * attrs->width);
    Expr *weights = ex_times(c, ex_times_plus(c, sums.group, k->panels, sums.panel),
                             k->padded_depth * attrs->width);
    CALL(c, attrs->tile, start_of(k, sums.array), rows,
         ex_address(c, k->buffers[PATCH_CONV_WEIGHTS], weights), ex_int(c, k->padded_depth));
    (requantizes(k->node) ? store_requantized : store_through_tail)(k, &sums);
}

/* Over a tensor of this shape, whose taps lie `dilations` apart. */
static void call_depthwise(const Kernel *k, Var *sum, Expr *x, Dims shape, Dims dilations)
{
    Code *c = k->c;
    Dims size = dims_to_rank(k->window->size, 2), steps = dilations;
    for (int i = 0; i < steps.rank; i++)
        steps.at[i] *= dims_strides(shape).at[i + 1];
    steps = dims_to_rank(steps, 2);
    CALL(c, k->attrs->tile, start_of(k, sum), x, start_of(k, k->buffers[PATCH_CONV_WEIGHTS]),
         ex_int(c, k->channels), ex_int(c, size.at[0]), ex_int(c, steps.at[0]),
         ex_int(c, size.at[1]), ex_int(c, steps.at[1]));
}

static void sum_depthwise(Kernel *k, Expr *pixel, Var *sum)
{
    Code *c = k->c;
    Place place = locate(k, pixel, ex_int(c, 0));
    if (place.is_inside)
        code_if(c, place.is_inside);
    call_depthwise(k, sum, input_from(k, &place.corner), k->input, k->window->dilations);
    if (!place.is_inside)
        return;
    code_else(c);
    add_patch(k, 1);
    gather_at_border(k, &place, ex_int(c, 0));
    Dims size = k->window->size;
    Dims shape = dims_append(c->ctx, dims_insert(c->ctx, size, 0, 1), k->channels);
    call_depthwise(k, sum, start_of(k, k->patch), shape, dims_filled(size.rank, 1));
    code_end(c);
}

static void write_depthwise(Kernel *k)
{
    Code *c = k->c;
    Sums sums = {scratch_buffer(c, "sum", sum_dtype(k->node), k->panels * k->attrs->width)};
    sums.group = ex_int(c, 0);
    sums.first_pixel = code_for(c, "pixel", dims_product(k->pixels));
    sum_depthwise(k, sums.first_pixel, sums.array);
    if (requantizes(k->node)) {
        sums.panel = code_for(c, "panel", k->panels);
        sums.start = ex_times(c, sums.panel, k->attrs->width);
        store_requantized(k, &sums);
    } else {
        Expr *channel = code_for(c, "c", k->channels);
        run_tail(k, sums.first_pixel, channel, ex_load(c, sums.array, channel));
    }
}

static void write_loops(Code *c, const Node *node)
{
    Kernel k = begin_kernel(c, node);
    (k.attrs->is_depthwise ? write_depthwise : write_dense)(&k);
}

static void infer_patch_conv(Graph *g, Node *node)
{
    const PatchConvAttrs *attrs = node->attrs;
    Dims shape = window_output_shape(g->ctx, &attrs->conv.window, input_of(node, 0)->shape);
    shape.at[shape.rank - 1] = attrs->filters * value_dim(input_of(node, PATCH_CONV_WEIGHTS), 0);
    node_add_output(node, requantizes(node) ? DT_I8 : sum_dtype(node), shape);
}

static int64_t patch_conv_macs(const Node *node)
{
    return value_count(output_of(node)) * depth_of(node);
}

/* The names of the pieces follow from the target and these. */
static const Field FIELDS[] = {
    WINDOW_FIELDS(ConvAttrs),
    FIELD(ConvAttrs, groups, INT64),
    FIELD(PatchConvAttrs, is_depthwise, BOOL),
    FIELD(PatchConvAttrs, is_short, BOOL),
    FIELD(PatchConvAttrs, filters, INT64),
    FIELD(PatchConvAttrs, height, INT64),
    FIELD(PatchConvAttrs, width, INT64),
    {NULL, FIELD_INT, 0},
};

#define PATCH_CONV_HOOKS                                                                      \
    .attrs_size = sizeof(PatchConvAttrs), .fields = FIELDS, .never_folds = true,              \
    INPUT_NAMES("constant", "weight", "padding", "bias", "multiplier", "shift", "zero_point", \
                "low", "high", "is_short"),                                                   \
    .infer = infer_patch_conv, .access = patch_conv_access, .macs = patch_conv_macs

static const Op PATCH_CONV_OP = {"patch_conv", FUSION_REDUCTION, PATCH_CONV_HOOKS,
                                 .schedule = write_loops};
static const Op REQUANTIZED_PATCH_CONV_OP = {"requantized_patch_conv", FUSION_ROUTINE,
                                             PATCH_CONV_HOOKS, .routine = write_loops};

Value *op_patch_conv(Graph *g, Value *const *inputs, PatchConvAttrs attrs)
{
    return graph_apply(g, &PATCH_CONV_OP, &attrs, inputs, PATCH_CONV_BIAS);
}

Value *op_requantized_patch_conv(Graph *g, Value *const *inputs, PatchConvAttrs attrs)
{
    return graph_apply(g, &REQUANTIZED_PATCH_CONV_OP, &attrs, inputs, PATCH_CONV_INPUT_COUNT);
}
