/* Tells the user which parts of a quantized model still need floating point, and why. */
#include "aot/passes/integer/integer.h"

enum { MOST_NOTES = 8 };

static bool is_running_float(const Value *value)
{
    return !value->is_known && dtype_is(value->dtype, KIND_FLOAT);
}

static bool computes_floats(const Node *node)
{
    return is_running_float(output_of(node)) && node->inputs.count && node->origin &&
           node->op != &DEQUANTIZE_OP && node->op->fusion != FUSION_VIEW &&
           node->op->fusion != FUSION_CONTROL;
}

void report_floats(Graph *g)
{
    Context *ctx = g->ctx;
    Lifter lifter = new_lifter(g);
    Nodes nodes = g->nodes;
    const Origin *last = NULL;
    int count = 0;
    EACH (const Node, node, nodes) {
        if (!computes_floats(node) || node->origin == last)
            continue;
        last = node->origin;
        if (++count > MOST_NOTES)
            continue;
        const char *obstacle = lift(&lifter, output_of(node)).obstacle;
        note(ctx, "%s uses floating point: %s", origin_text(ctx, last),
             obstacle ? obstacle
                      : "its result is not quantized to 8 or 16 bits by one constant scale");
    }
    if (count > MOST_NOTES)
        note(ctx, "%d more nodes use floating point", count - MOST_NOTES);
    graph_sweep(g);
}
