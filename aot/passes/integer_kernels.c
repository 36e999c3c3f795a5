#include "aot/passes/passes.h"

void integer_kernels(Graph *g, const Options *options)
{
    (void)g;
    (void)options;
}
