/* Runs the loop language at compile time, with the results that the printed C would give. */
#ifndef AOT_IR_INTERPRET_H
#define AOT_IR_INTERPRET_H

#include "aot/ir/code.h"

Scalar interpret_expr(const Expr *e);

/* The caller sets each buffer parameter's `memory` first. */
RunStatus interpret_function(Context *ctx, const Function *function);

#endif
