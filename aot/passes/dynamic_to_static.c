/* Puts each dynamic op's static form in its place. The computation of its shape then goes unused.
 */
#include "aot/passes/passes.h"

static Value *static_form(Graph *g, Node *node, void *data)
{
    (void)g;
    (void)data;
    Value *value = node->resolved;
    while (value && value->replacement)
        value = value->replacement;
    return value;
}

void dynamic_to_static(Graph *g, const Options *options)
{
    (void)options;
    graph_rewrite(g, static_form, NULL);
}
