#include "aot/ir/ops/winograd.h"

#include "aot/base/text.h"
#include "aot/ir/lower.h"

static void infer_input(Graph *g, Node *node)
{
    (void)g;
    Dims shape = input_of(node, 0)->shape;
    node_add_output(node, DT_F32,
                    dims_with(shape, 1, shape.at[1] / WINOGRAD_ROWS * WINOGRAD_POINTS));
}

/* a * factor + b */
static Expr *weighted(Code *c, double factor, Expr *a, Expr *b)
{
    return ex_add(c, ex_mul(c, ex_number(c, DT_F32, factor), a), b);
}

static void transform_input(Code *c, const Node *node)
{
    Dims shape = output_of(node)->shape;
    Position at = position_loops(c, dims_with(shape, 1, shape.at[1] / WINOGRAD_POINTS));
    code_loops_are_independent(c);
    Expr *d[WINOGRAD_POINTS];
    for (int i = 0; i < WINOGRAD_POINTS; i++) {
        Position from =
            position_with(&at, 1, ex_times_plus(c, at.at[1], WINOGRAD_ROWS, ex_int(c, i)));
        d[i] = code_let(c, format(c->ctx, "row%d", i), read_input(c, node, 0, &from));
    }
    Expr *even = code_let(c, "even", weighted(c, -4, d[2], d[4]));
    Expr *odd = code_let(c, "odd", weighted(c, -4, d[1], d[3]));
    Expr *far_even = code_let(c, "far_even", ex_sub(c, d[4], d[2]));
    Expr *far_odd = code_let(c, "far_odd", ex_sub(c, d[3], d[1]));
    Expr *points[WINOGRAD_POINTS] = {
        weighted(c, 4, ex_sub(c, d[0], d[2]), far_even),
        ex_add(c, even, odd),
        ex_sub(c, even, odd),
        weighted(c, 2, far_odd, far_even),
        weighted(c, -2, far_odd, far_even),
        weighted(c, -4, far_odd, ex_sub(c, d[5], d[3])),
    };
    for (int i = 0; i < WINOGRAD_POINTS; i++) {
        Position to =
            position_with(&at, 1, ex_times_plus(c, at.at[1], WINOGRAD_POINTS, ex_int(c, i)));
        code_assign(c, output_element(c, node, 0, &to), points[i]);
    }
}

const Op WINOGRAD_INPUT_OP = {"winograd_input", FUSION_ROUTINE, .infer = infer_input,
                              .routine = transform_input};

Value *op_winograd_input(Graph *g, Value *x)
{
    return graph_apply(g, &WINOGRAD_INPUT_OP, NULL, &x, 1);
}

static void infer_weights(Graph *g, Node *node)
{
    (void)g;
    const Value *taps = input_of(node, 0);
    Value *points = node_add_output(node, DT_F32, dims_with(taps->shape, 1, WINOGRAD_POINTS));
    /* Narrow weights stay narrow, and are transformed in each run. */
    points->is_known = points->is_known && taps->dtype == DT_F32;
}

static Expr *times(Code *c, double factor, Expr *x)
{
    return ex_mul(c, ex_number(c, DT_F32, factor), x);
}

static void transform_weights(Code *c, const Node *node)
{
    Position at = position_loops(c, dims_with(output_of(node)->shape, 1, 1));
    code_loops_are_independent(c);
    Expr *w[3];
    for (int i = 0; i < 3; i++) {
        Position from = position_with(&at, 1, ex_int(c, i));
        w[i] = code_let(c, format(c->ctx, "tap%d", i),
                        ex_cast(c, read_input(c, node, 0, &from), DT_F32));
    }
    Expr *even = code_let(c, "even", ex_add(c, w[0], w[2]));
    Expr *far_even = code_let(c, "far_even", weighted(c, 4, w[2], w[0]));
    Expr *points[WINOGRAD_POINTS] = {
        times(c, 0.25, w[0]),
        times(c, -1.0 / 6, ex_add(c, even, w[1])),
        times(c, -1.0 / 6, ex_sub(c, even, w[1])),
        times(c, 1.0 / 24, weighted(c, 2, w[1], far_even)),
        times(c, 1.0 / 24, weighted(c, -2, w[1], far_even)),
        w[2],
    };
    for (int i = 0; i < WINOGRAD_POINTS; i++) {
        Position to = position_with(&at, 1, ex_int(c, i));
        code_assign(c, output_element(c, node, 0, &to), points[i]);
    }
}

const Op WINOGRAD_WEIGHTS_OP = {"winograd_weights", FUSION_ROUTINE, INPUT_NAMES("weight"),
                                .infer = infer_weights, .routine = transform_weights};

Value *op_winograd_weights(Graph *g, Value *weights)
{
    return graph_apply(g, &WINOGRAD_WEIGHTS_OP, NULL, &weights, 1);
}
