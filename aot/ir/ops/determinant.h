#ifndef AOT_IR_OPS_DETERMINANT_H
#define AOT_IR_OPS_DETERMINANT_H

#include "aot/ir/op.h"

/* [batch..., N, N] to [batch...]. */
Value *op_determinant(Graph *g, Value *matrices);

#endif
