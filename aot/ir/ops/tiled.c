#include "aot/ir/ops/tiled.h"

#include "aot/base/numbers.h"
#include "aot/ir/lower.h"
#include "aot/ir/ops/winograd.h"

typedef struct TiledAttrs {
    Window window;
    Tile tile;
    int64_t columns;
    bool is_depthwise;
    int64_t winograd_rows; /* of the output, if the input is transformed; else 0 */
} TiledAttrs;

#define TILE_FIELD(member)                                      \
    {                                                           \
#member, FIELD_INT64, offsetof(TiledAttrs, tile.member) \
    }
#define TILE_FIELDS                                                     \
    TILE_FIELD(height), TILE_FIELD(width), TILE_FIELD(panels_in_cache), \
        FIELD(TiledAttrs, columns, INT64)

/* The taps of a window as a tile steps through them: runs of `depth` values side by side. */
typedef struct Walk {
    Dims counts, steps;
    int64_t depth;
} Walk;

/* One product of evenly spaced rows with a matrix of weights. */
typedef struct Product {
    const Node *node;
    Position outer; /* the output's axes before those that the rows stand for */
    int64_t row_step;
    Expr *x_start, *weight_start;
    Expr *first_column; /* in the output */
    Expr *first_panel;  /* of those that are in the cache */
    const char *row_name, *column_name;
    const char *tile_name;
    Dims tile_arguments; /* those after the weights */
    Expr *band;          /* with Winograd, which four rows of the image these are */
} Product;

static Expr *for_panels_in_cache(Code *c, const Node *node)
{
    const TiledAttrs *attrs = node->attrs;
    int64_t panels = ceil_div(attrs->columns, attrs->tile.width);
    Expr *part = code_for(c, "part", ceil_div(panels, attrs->tile.panels_in_cache));
    return ex_times(c, part, attrs->tile.panels_in_cache);
}

/* With Winograd, a tile is run at each of six points, which then give four rows of results. */
static Var *call_tile(Code *c, const Product *p, Expr *row, Expr *panel)
{
    const TiledAttrs *attrs = p->node->attrs;
    Tile tile = attrs->tile;
    int64_t points = p->band ? WINOGRAD_POINTS : 1, size = tile.height * tile.width;
    Var *sum = code_array(c, "sum", DT_F32, points * size);
    sum->shape = DIMS(points, tile.height, tile.width);
    Expr *point = code_for(c, "point", points);
    Expr *x_start = ex_times_plus(c, row, p->row_step, p->x_start);
    x_start = ex_times_plus(c, panel, attrs->is_depthwise ? tile.width : 0, x_start);
    Dims x_strides = dims_strides(input_of(p->node, 0)->shape);
    x_start = ex_times_plus(c, point, p->band ? x_strides.at[1] : 0, x_start);
    int64_t panel_size = value_dim(input_of(p->node, 1), -2) * tile.width;
    Expr *weight_start = ex_times_plus(c, point, panel_size / points, p->weight_start);
    Expr *args[6 + MAX_RANK] = {ex_address(c, sum, ex_times(c, point, size)),
                                ex_int(c, tile.height), ex_int(c, tile.width)};
    args[3] = ex_address(c, input_buffer(c, p->node, 0), x_start);
    args[4] = ex_int(c, p->row_step);
    args[5] = ex_address(c, input_buffer(c, p->node, 1),
                         ex_times_plus(c, panel, panel_size, weight_start));
    for (int i = 0; i < p->tile_arguments.rank; i++)
        args[6 + i] = ex_int(c, p->tile_arguments.at[i]);
    code_call(c, p->tile_name, args, 6 + p->tile_arguments.rank);
    code_end(c);
    if (p->band)
        code_call(c, "winograd_output",
                  (Expr *[]){ex_address(c, sum, ex_int(c, 0)), ex_int(c, size)}, 2);
    return sum;
}

static Dims row_axes(const Product *p)
{
    Dims shape = output_of(p->node)->shape;
    return dims_range(shape, p->outer.rank, shape.rank - 1);
}

/* Gives each tile's first new row. A last tile that would pass the end has its top further up. */
static Expr *for_tiles(Code *c, const Product *p, Expr **top)
{
    int64_t rows = dims_product(row_axes(p)),
            height = ((const TiledAttrs *)p->node->attrs)->tile.height;
    Expr *first_row = ex_times(c, code_for(c, "tile", ceil_div(rows, height)), height);
    *top = ex_binary(c, OP_MIN, first_row, ex_int(c, rows - height));
    *top = rows % height ? code_let(c, "top", *top) : *top;
    return first_row;
}

static void multiply(Code *c, const Product *p)
{
    const TiledAttrs *attrs = p->node->attrs;
    Tile tile = attrs->tile;
    Dims shape = output_of(p->node)->shape;
    int64_t rows = dims_product(row_axes(p));
    Expr *top, *first_row = for_tiles(c, p, &top);
    Expr *panel = code_for_block(c, "panel", p->first_panel, tile.panels_in_cache,
                                 ceil_div(attrs->columns, tile.width));
    code_loops_are_independent(c);
    Var *sum = call_tile(c, p, top, panel);

    Expr *first_column = ex_times(c, panel, tile.width);
    Expr *left = attrs->columns % tile.width ? code_let(c, "left", first_column) : first_column;
    Position outer = p->outer;
    Expr *in_band = ex_int(c, 0);
    if (p->band) {
        Expr *first = ex_times(c, p->band, WINOGRAD_ROWS);
        outer.at[1] = code_for_block(c, "oy", first, WINOGRAD_ROWS, attrs->winograd_rows);
        in_band = ex_sub(c, outer.at[1], first);
    }
    Expr *row = code_for_block(c, p->row_name, first_row, tile.height, rows);
    Expr *column = code_for_block(c, p->column_name, left, tile.width, attrs->columns);
    Position at = position_join(outer, position_from_offset(c, row, row_axes(p)));
    at = position_join(at, POSITION(ex_add(c, p->first_column, column)));
    if (p->outer.rank == 0)
        at.offset = ex_times_plus(c, row, shape.at[shape.rank - 1], at.at[at.rank - 1]);
    Expr *in_tile = ex_times_plus(c, ex_sub(c, row, top), tile.width, ex_sub(c, column, left));
    in_tile = ex_times_plus(c, in_band, tile.height * tile.width, in_tile);
    lower_tail(c, &at, ex_load(c, sum, in_tile));
}

static int64_t tiled_macs(const Node *node)
{
    return value_count(output_of(node)) * value_dim(input_of(node, 1), -2);
}

static void infer_tiled_matmul(Graph *g, Node *node)
{
    Dims x = input_of(node, 0)->shape, packed = input_of(node, 1)->shape;
    Dims batch = dims_broadcast(g->ctx, dims_range(x, 0, x.rank - 2),
                                dims_range(packed, 0, packed.rank - 3));
    Dims matrix = DIMS(x.at[x.rank - 2], ((const TiledAttrs *)node->attrs)->columns);
    node_add_output(node, DT_F32, dims_join(g->ctx, batch, matrix));
}

/* Where an operand's part for this place in the batch begins. */
static Expr *batch_start(Code *c, const Value *operand, const Position *at)
{
    Position first = position_join(*at, position_zero(c, operand->shape.rank - at->rank));
    return position_offset(c, &first, operand->shape);
}

static void schedule_matmul(Code *c, const Node *node)
{
    Dims shape = output_of(node)->shape;
    int64_t depth = value_dim(input_of(node, 0), -1);
    Product p = {
        .node = node,
        .row_step = depth,
        .first_column = ex_int(c, 0),
        .row_name = "m",
        .column_name = "n",
        .tile_name = "matmul_tile",
        .tile_arguments = DIMS(depth),
    };
    for (; p.outer.rank < shape.rank - 2; p.outer.rank++)
        p.outer.at[p.outer.rank] = code_for(c, "batch", shape.at[p.outer.rank]);
    p.x_start = batch_start(c, input_of(node, 0), &p.outer);
    p.weight_start = batch_start(c, input_of(node, 1), &p.outer);
    p.first_panel = for_panels_in_cache(c, node);
    multiply(c, &p);
}

static const Op TILED_MATMUL_OP = {
    "tiled_matmul",
    FUSION_REDUCTION,
    ATTRIBUTES(TiledAttrs, TILE_FIELDS),
    INPUT_NAMES("constant", "weight"),
    .never_folds = true,
    .infer = infer_tiled_matmul,
    .access = access_memory,
    .schedule = schedule_matmul,
    .macs = tiled_macs,
};

Value *op_tiled_matmul(Graph *g, Value *x, Value *packed, int64_t columns, Tile tile)
{
    return graph_apply(g, &TILED_MATMUL_OP, &(TiledAttrs){.tile = tile, .columns = columns},
                       (Value *[]){x, packed}, 2);
}

static Walk walk_of(const Window *window, Dims input, int64_t depth, bool is_depthwise)
{
    Walk walk = {.depth = depth};
    Dims strides = dims_strides(input);
    for (int i = 0; i < window->size.rank; i++) {
        if (window->size.at[i] > 1) {
            walk.counts.at[walk.counts.rank++] = window->size.at[i];
            walk.steps.at[walk.steps.rank++] = window->dilations.at[i] * strides.at[i + 1];
        }
    }
    while (!is_depthwise && walk.steps.rank && walk.steps.at[walk.steps.rank - 1] == walk.depth) {
        walk.depth *= walk.counts.at[--walk.counts.rank];
        walk.steps.rank--;
    }
    return walk;
}

bool tiled_conv_can_step(const Window *window, Dims input, int64_t depth, bool is_depthwise)
{
    return walk_of(window, input, depth, is_depthwise).counts.rank <= 2;
}

static void infer_tiled_conv(Graph *g, Node *node)
{
    const TiledAttrs *attrs = node->attrs;
    Dims shape = window_output_shape(g->ctx, &attrs->window, input_of(node, 0)->shape);
    shape.at[shape.rank - 1] = attrs->columns * value_dim(input_of(node, 1), 0);
    node_add_output(node, DT_F32, shape);
}

/* The first axis of the output from which on its pixels' windows are evenly spaced. */
static int first_row_axis(const Window *window, Dims output)
{
    if (dims_all(window->size, 1) && dims_all(window->strides, 1))
        return 0;
    int axis = window->size.rank;
    while (axis > 0 && output.at[axis] == 1)
        axis--;
    return axis;
}

int64_t tiled_conv_rows(const Window *window, Dims output)
{
    return dims_product(dims_range(output, first_row_axis(window, output), output.rank - 1));
}

/* Opens the loops over the pixels that are not one run of rows. */
static void for_pixel_rows(Code *c, const Window *window, Product *p)
{
    Dims output = output_of(p->node)->shape, steps = dims_strides(input_of(p->node, 0)->shape);
    for (int i = 0; i < window->size.rank; i++)
        steps.at[i + 1] *= window->strides.at[i];
    int first = first_row_axis(window, output), last = output.rank - 2;
    for (int i = 0; i < first; i++) {
        const char *name = i ? window_axis_name(c->ctx, 'o', window, i - 1) : "batch";
        p->outer.at[p->outer.rank++] = code_for(c, name, output.at[i]);
        p->x_start = ex_times_plus(c, p->outer.at[i], steps.at[i], p->x_start);
    }
    while (last > first && output.at[last] == 1)
        last--;
    p->row_step = output.at[last] > 1 ? steps.at[last] : 0;
    p->row_name = first ? window_axis_name(c->ctx, 'o', window, first - 1) : "pixel";
}

static void schedule_conv(Code *c, const Node *node)
{
    const TiledAttrs *attrs = node->attrs;
    const Value *x = input_of(node, 0), *packed = input_of(node, 1);
    int64_t depth = value_dim(packed, -2) / dims_product(attrs->window.size);
    Walk walk = walk_of(&attrs->window, x->shape, depth, attrs->is_depthwise);
    Expr *group = code_for(c, "group", value_dim(packed, 0));
    Product p = {
        .node = node,
        .x_start = ex_times(c, group, depth),
        .weight_start = ex_times(c, group, dims_strides(packed->shape).at[0]),
        .first_column = ex_times(c, group, attrs->columns),
        .first_panel = for_panels_in_cache(c, node),
        .column_name = "c",
        .tile_name = attrs->is_depthwise ? "depthwise_tile"
                     : walk.counts.rank  ? "conv_tile"
                                         : "matmul_tile",
    };
    for (int i = 0; i < 2 && (attrs->is_depthwise || walk.counts.rank); i++) {
        Dims taps = i < walk.counts.rank ? DIMS(walk.counts.at[i], walk.steps.at[i]) : DIMS(1, 0);
        p.tile_arguments = dims_join(c->ctx, p.tile_arguments, taps);
    }
    if (!attrs->is_depthwise)
        p.tile_arguments = dims_append(c->ctx, p.tile_arguments, walk.depth);
    for_pixel_rows(c, &attrs->window, &p);
    multiply(c, &p);
}

static const Op TILED_CONV_OP = {
    "tiled_conv",
    FUSION_REDUCTION,
    ATTRIBUTES(TiledAttrs, WINDOW_FIELD(TiledAttrs, size), WINDOW_FIELD(TiledAttrs, strides),
               WINDOW_FIELD(TiledAttrs, dilations), FIELD(TiledAttrs, is_depthwise, BOOL),
               TILE_FIELDS),
    INPUT_NAMES("constant", "weight"),
    .never_folds = true,
    .infer = infer_tiled_conv,
    .access = access_memory,
    .schedule = schedule_conv,
    .macs = tiled_macs,
};

Value *op_tiled_conv(Graph *g, Value *x, Value *packed, const Window *window, int64_t columns,
                     bool is_depthwise, Tile tile)
{
    return graph_apply(g, &TILED_CONV_OP, &(TiledAttrs){*window, tile, columns, is_depthwise},
                       (Value *[]){x, packed}, 2);
}

static void infer_winograd_conv(Graph *g, Node *node)
{
    const TiledAttrs *attrs = node->attrs;
    Dims shape = window_output_shape(g->ctx, &attrs->window, input_of(node, 0)->shape);
    node_add_output(node, DT_F32,
                    DIMS(shape.at[0], attrs->winograd_rows, shape.at[2], attrs->columns));
}

static void schedule_winograd_conv(Code *c, const Node *node)
{
    const TiledAttrs *attrs = node->attrs;
    Dims x = input_of(node, 0)->shape, steps = dims_strides(x);
    Product p = {
        .node = node,
        .row_step = steps.at[2] * attrs->window.strides.at[1],
        .weight_start = ex_int(c, 0),
        .first_column = ex_int(c, 0),
        .first_panel = for_panels_in_cache(c, node),
        .row_name = "ox",
        .column_name = "c",
        .tile_name = "matmul_tile",
        .tile_arguments = DIMS(attrs->window.size.at[1] * x.at[3]),
    };
    Expr *batch = code_for(c, "batch", x.at[0]);
    p.band = code_for(c, "band", x.at[1] / WINOGRAD_POINTS);
    p.outer = POSITION(batch, p.band);
    p.x_start =
        ex_times_plus(c, p.band, WINOGRAD_POINTS * steps.at[1], ex_times(c, batch, steps.at[0]));
    multiply(c, &p);
}

/* Those of the convolution that it stands for, which has three taps where this has six points. */
static int64_t winograd_macs(const Node *node)
{
    return tiled_macs(node) / 2;
}

static const Op WINOGRAD_CONV_OP = {
    "winograd_conv",
    FUSION_REDUCTION,
    ATTRIBUTES(TiledAttrs, WINDOW_FIELD(TiledAttrs, size), WINDOW_FIELD(TiledAttrs, strides),
               FIELD(TiledAttrs, winograd_rows, INT64), TILE_FIELDS),
    INPUT_NAMES("constant", "weight"),
    .never_folds = true,
    .infer = infer_winograd_conv,
    .access = access_memory,
    .schedule = schedule_winograd_conv,
    .macs = winograd_macs,
};

Value *op_winograd_conv(Graph *g, Value *x, Value *packed, const Window *window, int64_t rows,
                        int64_t columns, Tile tile)
{
    return graph_apply(g, &WINOGRAD_CONV_OP, &(TiledAttrs){*window, tile, columns, false, rows},
                       (Value *[]){x, packed}, 2);
}

static Expr *lane_of_row(Code *c, Expr *const *counters, const void *first_lane)
{
    const Expr *first = first_lane;
    return ex_load(c, first->var, ex_add(c, first->args[0], counters[0]));
}

static void schedule_dot_conv(Code *c, const Node *node)
{
    const TiledAttrs *attrs = node->attrs;
    Tile tile = attrs->tile;
    Dims size = dims_to_rank(attrs->window.size, 2), x = input_of(node, 0)->shape;
    int64_t channels = x.at[x.rank - 1];
    Product p = {
        .node = node,
        .x_start = ex_int(c, 0),
        .weight_start = ex_int(c, 0),
        .tile_name = "depthwise_tile",
        .tile_arguments = DIMS(size.at[0], x.at[x.rank - 2] * channels,
                               size.at[1] * channels / tile.width, tile.width),
    };
    for_pixel_rows(c, &attrs->window, &p);
    Expr *top, *first_row = for_tiles(c, &p, &top), *filter = code_for(c, "c", attrs->columns);
    code_loops_are_independent(c);
    Var *sum = call_tile(c, &p, top, filter);
    Expr *row = code_for_block(c, p.row_name, first_row, tile.height, dims_product(row_axes(&p)));
    Ranges lanes = {0};
    ranges_add(&lanes, "lane", ex_int(c, 0), ex_int(c, tile.width));
    Expr *first_lane = ex_load(c, sum, ex_times(c, ex_sub(c, row, top), tile.width));
    Position at = position_join(p.outer, position_from_offset(c, row, row_axes(&p)));
    at = position_join(at, POSITION(filter));
    lower_tail(c, &at, lower_reduce(c, OP_ADD, DT_F32, &lanes, lane_of_row, first_lane));
}

static int64_t dot_macs(const Node *node)
{
    return tiled_macs(node) * value_dim(input_of(node, 1), -1);
}

static const Op DOT_CONV_OP = {
    "dot_conv",
    FUSION_REDUCTION,
    ATTRIBUTES(TiledAttrs, WINDOW_FIELD(TiledAttrs, size), WINDOW_FIELD(TiledAttrs, strides),
               TILE_FIELDS),
    INPUT_NAMES("constant", "weight"),
    .never_folds = true,
    .infer = infer_tiled_conv,
    .access = access_memory,
    .schedule = schedule_dot_conv,
    .macs = dot_macs,
};

Value *op_dot_conv(Graph *g, Value *x, Value *packed, const Window *window, Tile tile)
{
    return graph_apply(g, &DOT_CONV_OP, &(TiledAttrs){*window, tile, value_dim(packed, 1)},
                       (Value *[]){x, packed}, 2);
}
