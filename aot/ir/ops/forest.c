/* Several trees are walked in step and without branches, so that the processor overlaps their loads
 * and has nothing to mispredict. */
#include "aot/ir/ops/forest.h"

#include "aot/base/numbers.h"
#include "aot/ir/lower.h"

enum { X, COLUMNS, THRESHOLDS, CHILDREN, LEAVES };
enum { TREES_IN_STEP = 16 };

static int64_t leaf_width(const Node *node)
{
    return node->inputs.count > LEAVES ? value_dim(input_of(node, LEAVES), 1) : 1;
}

static void infer_forest(Graph *g, Node *node)
{
    const Value *x = input_of(node, X);
    expect_same_dtype(g, x, input_of(node, THRESHOLDS));
    int64_t width = ((const ForestAttrs *)node->attrs)->groups * leaf_width(node);
    node_add_output(node, x->dtype, DIMS(value_dim(x, 0), width));
}

static Expr *entry(Code *c, const Node *node, int table, Expr *index)
{
    return ex_load(c, input_buffer(c, node, table), index);
}

static Expr *next_node(Code *c, const Node *node, Expr *row, Expr *here)
{
    Expr *column = code_let(c, "column", ex_cast(c, entry(c, node, COLUMNS, here), DT_INDEX));
    Expr *x = entry(c, node, X, ex_times_plus(c, row, value_dim(input_of(node, X), 1), column));
    Expr *passes = code_let(c, "passes", ex_binary(c, OP_GE, x, entry(c, node, THRESHOLDS, here)));
    Expr *child = ex_cast(c, entry(c, node, CHILDREN, here), DT_INDEX);
    return code_let(c, "next", ex_add(c, child, ex_cast(c, passes, DT_INDEX)));
}

/* Takes each of `count` trees from its root to a leaf. */
static Var *walk(Code *c, const Node *node, Expr *row, Expr *first_root, int64_t count)
{
    Var *nodes = code_array(c, "nodes", DT_INDEX, count);
    Expr *tree = code_for(c, "tree", count);
    code_assign(c, ex_load(c, nodes, tree), ex_add(c, first_root, tree));
    code_end(c);

    int64_t depth = ((const ForestAttrs *)node->attrs)->depth;
    code_for(c, "step", depth);
    Expr *moved = depth > 1 ? code_variable(c, "moved", ex_int(c, 0)) : NULL;
    tree = code_for(c, "tree", count);
    Expr *here = code_snapshot(c, "node", ex_load(c, nodes, tree));
    Expr *next = next_node(c, node, row, here);
    code_assign(c, ex_load(c, nodes, tree), next);
    if (moved)
        code_update(c, moved, OP_BIT_OR, ex_binary(c, OP_BIT_XOR, next, here));
    code_end(c);
    if (moved) {
        code_if(c, ex_binary(c, OP_EQ, moved, ex_int(c, 0)));
        code_break(c);
        code_end(c);
    }
    code_end(c);
    return nodes;
}

/* Opens a loop over the trees, and gives the leaf that the row reaches in each. The processor
 * overlaps short walks by itself, and then each can stay in a register. */
static Expr *for_leaves(Code *c, const Node *node, Expr *row, Expr *first_root, int64_t count)
{
    enum { DEEPEST_SHORT_WALK = 6 };
    int64_t depth = ((const ForestAttrs *)node->attrs)->depth;
    if (depth > DEEPEST_SHORT_WALK) {
        Var *nodes = walk(c, node, row, first_root, count);
        return ex_load(c, nodes, code_for(c, "tree", count));
    }
    Expr *here = code_variable(c, "node", ex_add(c, first_root, code_for(c, "tree", count)));
    code_for(c, "step", depth);
    code_assign(c, here, next_node(c, node, row, here));
    code_end(c);
    return here;
}

/* Every row takes its turn while these trees are in the cache. */
static void apply_trees(Code *c, const Node *node, Expr *group, Expr *first, int64_t count)
{
    const ForestAttrs *forest = node->attrs;
    int64_t width = leaf_width(node);
    int depth = code_depth(c);
    Expr *row = code_for(c, "row", value_dim(output_of(node), 0));
    Expr *first_root = ex_times_plus(c, group, forest->trees, first);
    Expr *value = entry(c, node, THRESHOLDS, for_leaves(c, node, row, first_root, count));
    Expr *target = group;
    if (node->inputs.count > LEAVES) {
        Expr *leaf = code_let(c, "leaf", ex_unchecked_cast(c, value, DT_INDEX));
        Expr *k = code_for(c, "k", width);
        value = entry(c, node, LEAVES, ex_times_plus(c, leaf, width, k));
        target = ex_times_plus(c, group, width, k);
    }
    code_update(c, output_element(c, node, 0, &POSITION(row, target)), forest->combiner, value);
    code_end_to(c, depth);
}

static void forest_routine(Code *c, const Node *node)
{
    const ForestAttrs *forest = node->attrs;
    const Value *y = output_of(node);
    Position at = position_loops(c, y->shape);
    code_assign(c, output_element(c, node, 0, &at),
                ex_literal(c, y->dtype, scalar_op_identity(forest->combiner, y->dtype)));
    code_end_to(c, 0);

    int64_t count = forest_block(forest->trees);
    Expr *group = code_for(c, "group", forest->groups);
    Expr *block = code_for(c, "block", forest->trees / count);
    apply_trees(c, node, group, ex_times(c, block, count), count);
}

static int64_t forest_macs(const Node *node)
{
    const ForestAttrs *forest = node->attrs;
    return value_dim(output_of(node), 0) * forest->groups * forest->trees *
           (forest->depth + leaf_width(node));
}

static const Op FOREST_OP = {
    "forest",
    FUSION_ROUTINE,
    ATTRIBUTES(ForestAttrs, FIELD(ForestAttrs, groups, INT64), FIELD(ForestAttrs, trees, INT64),
               FIELD(ForestAttrs, depth, INT64), FIELD(ForestAttrs, combiner, SCALAR_OP)),
    INPUT_NAMES("features", "columns", "thresholds", "children", "leaves"),
    .infer = infer_forest,
    .access = access_memory,
    .routine = forest_routine,
    .macs = forest_macs,
};

int64_t forest_block(int64_t trees)
{
    return ceil_div(trees, ceil_div(trees, TREES_IN_STEP));
}

Value *op_forest(Graph *g, Value *x, Forest forest, ForestAttrs attrs)
{
    ENSURE(attrs.trees % forest_block(attrs.trees) == 0);
    Value *inputs[] = {x, forest.columns, forest.thresholds, forest.children, forest.leaves};
    return graph_apply(g, &FOREST_OP, &attrs, inputs, LEAVES + (forest.leaves != NULL));
}
