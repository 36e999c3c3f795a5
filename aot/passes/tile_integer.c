#include "aot/passes/passes.h"

void choose_integer_tiles(Graph *g, const Options *options)
{
    (void)g;
    (void)options;
}
