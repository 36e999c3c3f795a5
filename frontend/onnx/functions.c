/* A model's own functions: finding them, and how many nodes they expand to. */
#include "frontend/onnx/operator.h"

enum { NOT_COUNTED = -1, BEING_COUNTED = -2 };

typedef struct Definition {
    const Onnx__Function *proto;
    int64_t node_count; /* with the functions that it calls expanded */
} Definition;

static const char *key_for(Context *ctx, const char *domain, const char *name, const char *overload)
{
    return format(ctx, "%s\n%s\n%s", plain_domain(domain), name, overload);
}

static void index_functions(Importer *importer)
{
    Context *ctx = importer->ctx;
    for (size_t i = 0; i < importer->model->n_functions; i++) {
        const Onnx__Function *f = importer->model->functions[i];
        map_put(ctx, &importer->functions, key_for(ctx, f->domain, f->name, f->overload),
                allocate_copy(ctx, &(Definition){f, NOT_COUNTED}, sizeof(Definition)));
    }
}

static Definition *find_definition(Importer *importer, const Onnx__Node *node)
{
    if (importer->model->n_functions == 0)
        return NULL;
    if (importer->functions.count == 0)
        index_functions(importer);
    return map_get(&importer->functions,
                   key_for(importer->ctx, node->domain, node->op_type, node->overload));
}

const Onnx__Function *find_function(Importer *importer, const Onnx__Node *node)
{
    const Definition *definition = find_definition(importer, node);
    return definition ? definition->proto : NULL;
}

void check_node_count(Context *ctx, int64_t count)
{
    if (count > MAX_NODES)
        refuse(ctx,
               "with its functions and loops expanded, it has over %d nodes, which is the limit",
               MAX_NODES);
}

void check_scope_depth(Context *ctx, int depth)
{
    if (depth > MAX_SCOPE_DEPTH)
        refuse(ctx, "functions and bodies nest more than %d deep, which is the limit",
               MAX_SCOPE_DEPTH);
}

static int64_t count_nodes(Importer *importer, Onnx__Node *const *nodes, size_t count, int depth);

static int64_t count_call(Importer *importer, Definition *callee, int depth)
{
    const Onnx__Function *f = callee->proto;
    if (callee->node_count == BEING_COUNTED)
        refuse(importer->ctx, "its function '%s' calls itself, which ONNX does not allow",
               printable(importer->ctx, f->name));
    if (callee->node_count == NOT_COUNTED) {
        callee->node_count = BEING_COUNTED;
        callee->node_count = count_nodes(importer, f->nodes, f->n_nodes, depth + 1);
    }
    return callee->node_count;
}

static int64_t count_nodes(Importer *importer, Onnx__Node *const *nodes, size_t count, int depth)
{
    check_scope_depth(importer->ctx, depth);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        Definition *callee = find_definition(importer, nodes[i]);
        total += 1 + (callee ? count_call(importer, callee, depth) : 0);
        for (size_t j = 0; j < nodes[i]->n_attributes; j++) {
            const Onnx__Graph *body = nodes[i]->attributes[j]->graph;
            total += body ? count_nodes(importer, body->nodes, body->n_nodes, depth + 1) : 0;
        }
        check_node_count(importer->ctx, total);
    }
    return total;
}

void check_expansion(Importer *importer, const OnnxNodes *nodes)
{
    count_nodes(importer, (Onnx__Node *const *)nodes->items, (size_t)nodes->count, 0);
}
