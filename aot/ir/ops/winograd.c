#include "aot/ir/ops/winograd.h"

#include "aot/base/text.h"
#include "aot/ir/evaluate.h"
#include "aot/ir/lower.h"
#include "aot/ir/ops/source.h"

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

Value *op_winograd_weights(Graph *g, Value *weights)
{
    static const double FACTORS[WINOGRAD_POINTS][3] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                                       {1, 2, 4}, {1, -2, 4},   {0, 0, 24}};
    const void *taps = value_data(g, weights);
    int64_t count = value_count(weights) / 3, filters = value_dim(weights, -1);
    float *points = NEW_ARRAY(g->ctx, float, WINOGRAD_POINTS *count);
    for (int64_t i = 0; i < count; i++) {
        double w[3];
        for (int tap = 0; tap < 3; tap++)
            w[tap] = scalar_load(DT_F32, taps, tap * count + i).f;
        for (int p = 0; p < WINOGRAD_POINTS; p++)
            points[p * count + i] =
                (float)((FACTORS[p][0] * w[0] + FACTORS[p][1] * w[1] + FACTORS[p][2] * w[2]) / 24);
    }
    Value *result =
        op_constant(g, DT_F32, DIMS(WINOGRAD_POINTS * count / filters, filters), points);
    while (weights->node->inputs.count)
        weights = input_of(weights->node, 0);
    result->name = weights->name;
    result->is_trained = weights->is_trained;
    return result;
}
