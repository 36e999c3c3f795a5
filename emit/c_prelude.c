/* What opens a C file: its headers, and the checks in runtime_crt/machine.h that it needs. */
#include <math.h>

#include "emit/emit.h"
#include "emit/runtime.h"

/* A float's cast to an integer is one too, and guards indices. */
static bool is_non_finite_test(const Expr *e, const Expr *operand)
{
    if ((e->kind != EXPR_OP && e->kind != EXPR_FORMULA) || !dtype_is(operand->dtype, KIND_FLOAT))
        return false;
    if (e->dtype != DT_BOOL)
        return dtype_is(e->dtype, KIND_INTEGER);
    return e->op == OP_IS_NAN || (operand->kind == EXPR_LITERAL && !isfinite(operand->literal.f));
}

static void find_non_finite_test(Expr **place, void *is_found)
{
    Expr *e = *place;
    for (int i = 0; i < e->arg_count; i++) {
        *(bool *)is_found |= is_non_finite_test(e, e->args[i]);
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
