#include "aot/ir/ops/tiled.h"

#include "aot/base/numbers.h"
#include "aot/ir/lower.h"

typedef struct TiledAttrs {
    Window window;
    Tile tile;
    int64_t columns;
    bool is_depthwise;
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

/* One product of a matrix of rows with a matrix of weights. */
typedef struct Product {
    const Node *node;
    int64_t rows;
    Expr *x_start, *weight_start;
    Position outer;     /* the output's axes before those that the rows stand for */
    Expr *first_column; /* in the output */
    const char *row_name, *column_name;
    Expr *(*row_start)(Code *c, const Node *node, Expr *row);
    const char *tile_name;
    Dims tile_arguments; /* those after the weights */
} Product;

static Dims row_axes(const Product *p)
{
    Dims shape = output_of(p->node)->shape;
    return dims_range(shape, p->outer.rank, shape.rank - 1);
}

/* The last tile repeats its last row rather than read past the end. */
static Var *list_rows(Code *c, const Product *p, Expr *first_row, int64_t height)
{
    Var *rows = code_array(c, "rows", DT_INDEX, height);
    Expr *i = code_for(c, "i", height);
    Expr *row = ex_binary(c, OP_MIN, ex_add(c, first_row, i), ex_int(c, p->rows - 1));
    if (row->kind == EXPR_FORMULA)
        row = code_let(c, p->row_name, row);
    code_assign(c, ex_load(c, rows, i), p->row_start(c, p->node, row));
    code_end(c);
    return rows;
}

static Var *call_tile(Code *c, const Product *p, Var *rows, Expr *panel)
{
    const TiledAttrs *attrs = p->node->attrs;
    Tile tile = attrs->tile;
    Var *sum = code_array(c, "sum", DT_F32, tile.height * tile.width);
    Expr *x_start = ex_times_plus(c, panel, attrs->is_depthwise ? tile.width : 0, p->x_start);
    int64_t panel_size = value_dim(input_of(p->node, 1), -2) * tile.width;
    Expr *args[6 + MAX_RANK] = {ex_address(c, sum, ex_int(c, 0)), ex_int(c, tile.height),
                                ex_int(c, tile.width)};
    args[3] = ex_address(c, input_buffer(c, p->node, 0), x_start);
    args[4] = ex_address(c, rows, ex_int(c, 0));
    args[5] = ex_address(c, input_buffer(c, p->node, 1),
                         ex_times_plus(c, panel, panel_size, p->weight_start));
    for (int i = 0; i < p->tile_arguments.rank; i++)
        args[6 + i] = ex_int(c, p->tile_arguments.at[i]);
    code_call(c, p->tile_name, args, 6 + p->tile_arguments.rank);
    return sum;
}

static void multiply(Code *c, const Product *p)
{
    const TiledAttrs *attrs = p->node->attrs;
    Tile tile = attrs->tile;
    int64_t panels = ceil_div(attrs->columns, tile.width);
    Expr *batch = code_for(c, "panels", ceil_div(panels, tile.panels_in_cache));
    Expr *first_row = ex_times(c, code_for(c, "tile", ceil_div(p->rows, tile.height)), tile.height);
    Var *rows = list_rows(c, p, first_row, tile.height);
    Expr *panel = code_for_block(c, "panel", ex_times(c, batch, tile.panels_in_cache),
                                 tile.panels_in_cache, panels);
    Var *sum = call_tile(c, p, rows, panel);

    Expr *first_column = ex_times(c, panel, tile.width);
    Expr *row = code_for_block(c, p->row_name, first_row, tile.height, p->rows);
    Expr *column = code_for_block(c, p->column_name, first_column, tile.width, attrs->columns);
    Position at = position_join(p->outer, position_from_offset(c, row, row_axes(p)));
    at = position_join(at, POSITION(ex_add(c, p->first_column, column)));
    if (p->outer.rank == 0)
        at.offset = ex_times_plus(c, row, value_dim(output_of(p->node), -1), at.at[at.rank - 1]);
    Expr *in_tile =
        ex_times_plus(c, ex_sub(c, row, first_row), tile.width, ex_sub(c, column, first_column));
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

static Expr *matrix_row_start(Code *c, const Node *node, Expr *row)
{
    return ex_times(c, row, value_dim(input_of(node, 0), -1));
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
    Product p = {node, shape.at[shape.rank - 2], .first_column = ex_int(c, 0)};
    for (; p.outer.rank < shape.rank - 2; p.outer.rank++)
        p.outer.at[p.outer.rank] = code_for(c, "batch", shape.at[p.outer.rank]);
    p.x_start = batch_start(c, input_of(node, 0), &p.outer);
    p.weight_start = batch_start(c, input_of(node, 1), &p.outer);
    p.row_name = "m";
    p.column_name = "n";
    p.row_start = matrix_row_start;
    p.tile_name = "matmul_tile";
    p.tile_arguments = DIMS(value_dim(input_of(node, 0), -1));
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

static Expr *window_row_start(Code *c, const Node *node, Expr *pixel)
{
    const Window *window = &((const TiledAttrs *)node->attrs)->window;
    Dims shape = output_of(node)->shape;
    Position at = position_from_offset(c, pixel, dims_range(shape, 0, shape.rank - 1));
    for (int i = 0; i < window->size.rank; i++)
        at.at[i + 1] = ex_times(c, at.at[i + 1], window->strides.at[i]);
    at = position_join(at, POSITION(ex_int(c, 0)));
    return position_offset(c, &at, input_of(node, 0)->shape);
}

static void schedule_conv(Code *c, const Node *node)
{
    const TiledAttrs *attrs = node->attrs;
    const Value *x = input_of(node, 0), *packed = input_of(node, 1), *y = output_of(node);
    int64_t depth = value_dim(packed, -2) / dims_product(attrs->window.size);
    Walk walk = walk_of(&attrs->window, x->shape, depth, attrs->is_depthwise);
    Dims counts = dims_to_rank(walk.counts, 2), steps = dims_to_rank(walk.steps, 2);
    Expr *group = code_for(c, "group", value_dim(packed, 0));
    Product p = {
        .node = node,
        .rows = value_count(y) / value_dim(y, -1),
        .x_start = ex_times(c, group, depth),
        .weight_start = ex_times(c, group, dims_strides(packed->shape).at[0]),
        .first_column = ex_times(c, group, attrs->columns),
        .row_name = "pixel",
        .column_name = "c",
        .row_start = window_row_start,
        .tile_name = "depthwise_tile",
        .tile_arguments = DIMS(counts.at[0], steps.at[0], counts.at[1], steps.at[1]),
    };
    if (!attrs->is_depthwise) {
        p.tile_name = walk.counts.rank ? "conv_tile" : "matmul_tile";
        p.tile_arguments.rank = walk.counts.rank ? p.tile_arguments.rank : 0;
        p.tile_arguments = dims_append(c->ctx, p.tile_arguments, walk.depth);
    }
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
