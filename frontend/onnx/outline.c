#include "frontend/onnx/outline.h"

#include "frontend/onnx/declared.h"
#include "frontend/onnx/scope.h"

Outline outline_onnx(Context *ctx, const char *path)
{
    Importer importer = {ctx, {.ctx = ctx, .path = path}, .place = printable(ctx, path)};
    const char *where = ctx->where;
    ctx->where = importer.place;
    importer.model = read_model(&importer.reader, NULL);
    const Onnx__Graph *graph = importer.model->graph;
    const OnnxScope *scope = scope_for_graph(&importer, NULL, module_new(ctx)->main, graph);

    Outline outline = {.tensors = made_names(scope)};
    for (size_t i = 0; i < graph->n_inputs; i++) {
        const Binding *binding = scope_find(scope, graph->inputs[i]->name);
        if (!binding->initializer && !binding->sparse_initializer)
            PUSH(ctx, outline.inputs, declared_port(ctx, graph->inputs[i]));
    }
    for (size_t i = 0; i < graph->n_outputs; i++)
        PUSH(ctx, outline.outputs, declared_port(ctx, graph->outputs[i]));
    OnnxNodes nodes = {0};
    for (size_t i = 0; i < graph->n_nodes; i++)
        PUSH(ctx, nodes, graph->nodes[i]);
    outline.operators = survey_operators(scope, &nodes);
    outline.files = importer.reader.files_read;
    ctx->where = where;
    return outline;
}
