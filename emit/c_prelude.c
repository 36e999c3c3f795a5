/* What opens a C file: its headers, and the checks in runtime_crt/machine.h that it needs. */
#include <math.h>

#include "emit/emit.h"
#include "emit/runtime.h"

static void find_non_finite_test(Expr **place, void *is_found)
{
    Expr *e = *place;
    bool is_operation = e->kind == EXPR_OP || e->kind == EXPR_FORMULA;
    bool is_test = is_operation && scalar_op_info(e->op)->is_predicate;
    for (int i = 0; i < e->arg_count; i++) {
        const Expr *operand = e->args[i];
        bool is_non_finite = operand->kind == EXPR_LITERAL &&
                             !isfinite(scalar_to_double(operand->dtype, operand->literal));
        *(bool *)is_found |= is_test && (e->op == OP_IS_NAN || is_non_finite);
        find_non_finite_test(&e->args[i], is_found);
    }
}

static bool tests_for_non_finite(const Program *program)
{
    bool is_found = false;
    EACH (Kernel, kernel, program->kernels)
        block_visit(&kernel->function->body, find_non_finite_test, &is_found);
    return is_found;
}

void write_prelude(const Emitter *e, Writer *w)
{
    append_runtime(&w->text,
                   tests_for_non_finite(e->program) ? "PRELUDE NON_FINITE_TESTS" : "PRELUDE");
}
