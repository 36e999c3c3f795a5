/* A kernel may write y over x if it stores each element of y once, and reads only the element of
 * x at that same place. The loops themselves are the proof. */
#include "aot/ir/op.h"
#include "aot/passes/lifetimes.h"

typedef struct Accesses {
    const Var *x, *y;
    const Expr *index; /* of the first access to either */
    int y_count;
    bool all_alike;
} Accesses;

static void check_access(Expr **place, void *data)
{
    Accesses *seen = data;
    Expr *e = *place;
    for (int i = 0; i < e->arg_count; i++)
        check_access(&e->args[i], data);
    if (!e->var || (e->var != seen->x && e->var != seen->y))
        return;
    seen->index = seen->index ? seen->index : e->args[0];
    seen->y_count += e->var == seen->y;
    seen->all_alike &= e->kind == EXPR_LOAD && expr_equal(e->args[0], seen->index);
}

static bool can_overwrite(const Kernel *kernel, const Argument *x, const Argument *y)
{
    const Buffer *from = x->buffer, *to = y->buffer;
    if (x->parameter->is_written || !from->is_in_workspace || from->last_step != to->first_step ||
        from->dtype != to->dtype || dtype_is_packed(to->dtype) ||
        buffer_bytes(from) != buffer_bytes(to))
        return false;
    Accesses seen = {x->parameter, y->parameter, NULL, 0, true};
    block_visit(&kernel->function->body, check_access, &seen);
    return seen.all_alike && seen.y_count == 1;
}

static void overwrite_an_input(Kernel *kernel)
{
    const Argument *y =
        kernel->arguments.count ? kernel->arguments.items[kernel->arguments.count - 1] : NULL;
    if (!y || !y->parameter->is_written || !y->buffer->is_in_workspace || y->buffer->overwrites ||
        kernel->main_node->op->routine || kernel->output->storage != STORAGE_BUFFER)
        return;
    EACH (const Argument, x, kernel->arguments) {
        if (can_overwrite(kernel, x, y)) {
            x->parameter->merged_into = y->parameter;
            y->buffer->overwrites = x->buffer;
            return;
        }
    }
}

/* The result of a branch is left alone: the other branch writes the same buffer. */
static void visit(const Steps *steps, bool is_in_branch)
{
    EACH (const Step, step, *steps) {
        if (step->kernel && !is_in_branch)
            overwrite_an_input(step->kernel);
        visit(&step->body, is_in_branch || step->kind == STEP_IF);
        visit(&step->otherwise, true);
    }
}

void compute_in_place(Program *program)
{
    visit(&program->steps, false);
}
