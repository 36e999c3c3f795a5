/* Checks an overlap by another route than the one that found it. It runs the kernel's index
 * arithmetic trip by trip, at the planned offsets, and marks each byte of x that a store destroys.
 * Where the data decides, both branches run, and an index may be anything. */
#include <string.h>

#include "aot/base/numbers.h"
#include "aot/ir/interpret.h"
#include "aot/passes/lifetimes.h"

typedef struct Replay {
    Context *ctx;
    const Argument *x, *y;
    char *is_destroyed; /* for each byte of x */
    LIST(const Var *) known;
    /* Set while a loop that only reads is taken at once. */
    const Var *counter;
    int64_t trips;
} Replay;

static bool is_known(const Replay *r, const Expr *e)
{
    if (e->kind == EXPR_VAR) {
        for (int i = r->known.count - 1; i >= 0; i--)
            if (r->known.items[i] == e->var)
                return true;
        return false;
    }
    for (int i = 0; i < e->arg_count; i++)
        if (!is_known(r, e->args[i]))
            return false;
    return !e->var && e->kind != EXPR_EXTERNAL;
}

static bool may_be(const Replay *r, const Expr *condition, bool truth)
{
    return !is_known(r, condition) || (interpret_expr(condition).u != 0) == truth;
}

/* The bytes of x that a load, a store or a call touches. */
static char *bytes_touched(const Replay *r, const Expr *e, size_t *count)
{
    const Buffer *x = r->x->buffer, *buffer = e->var == r->x->parameter ? x : r->y->buffer;
    int64_t extent = dims_product(buffer->shape), first = 0, end = extent;
    if (e->kind == EXPR_LOAD && is_known(r, e->args[0])) {
        int64_t start = interpret_expr(e->args[0]).i;
        int64_t travel = r->counter ? expr_coefficient(e->args[0], r->counter) * (r->trips - 1) : 0;
        first = start + min64(travel, 0);
        end = start + max64(travel, 0) + 1;
    } else if (e->arg_count == 3 && is_known(r, e->args[1]) && is_known(r, e->args[2])) {
        first = interpret_expr(e->args[1]).i;
        end = interpret_expr(e->args[2]).i;
    }
    int64_t size = dtype_storage_bytes(buffer->dtype), shift = buffer->offset - x->offset;
    first = clamp64(shift + clamp64(first, 0, extent) * size, 0, buffer_bytes(x));
    end = clamp64(shift + clamp64(end, 0, extent) * size, first, buffer_bytes(x));
    *count = (size_t)(end - first);
    return r->is_destroyed + first;
}

static void replay_accesses(Replay *r, const Expr *e, const Argument *argument)
{
    for (int i = 0; e && i < e->arg_count; i++)
        replay_accesses(r, e->args[i], argument);
    if (!e || e->var != argument->parameter)
        return;
    size_t count;
    char *bytes = bytes_touched(r, e, &count);
    if (argument == r->y)
        memset(bytes, 1, count);
    else
        ENSURE(!memchr(bytes, 1, count));
}

/* Whether it leaves y alone, and steps through x evenly. */
static bool only_reads_evenly(const Replay *r, const Expr *e, const Var *counter)
{
    if (e->var == r->y->parameter || (e->var == r->x->parameter && e->kind != EXPR_LOAD))
        return false;
    const Expr *holder = e->var == r->x->parameter ? e->args[0] : e;
    for (int i = 0; i < holder->arg_count; i++) {
        const Expr *part = holder->args[i];
        bool is_term = holder->kind == EXPR_SUM && part->kind == EXPR_VAR;
        if (!only_reads_evenly(r, part, counter) ||
            (holder != e && !is_term && expr_mentions(part, counter)))
            return false;
    }
    return true;
}

static void replay_block(Replay *r, const Block *block);

static void replay_trips(Replay *r, const Stmt *loop)
{
    int64_t begin = interpret_expr(loop->value).i, end = interpret_expr(loop->end).i;
    const Stmt *only = loop->body.count == 1 ? loop->body.items[0] : NULL;
    if (only && only->kind == STMT_ASSIGN && only_reads_evenly(r, only->target, loop->var) &&
        only_reads_evenly(r, only->value, loop->var)) {
        r->counter = loop->var;
        r->trips = end - begin;
        end = min64(end, begin + 1);
    }
    PUSH(r->ctx, r->known, loop->var);
    for (loop->var->value.i = begin; loop->var->value.i < end; loop->var->value.i++)
        replay_block(r, &loop->body);
    r->known.count--;
    r->counter = NULL;
}

static void replay_statement(Replay *r, const Stmt *s)
{
    const Expr *parts[] = {s->target, s->value, s->end};
    for (int i = 0; i < 2 * COUNT_OF(parts); i++)
        replay_accesses(r, parts[i % COUNT_OF(parts)], i < COUNT_OF(parts) ? r->y : r->x);
    if (s->kind == STMT_DECLARE && s->var->kind == VAR_CONSTANT && is_known(r, s->value)) {
        s->var->value = interpret_expr(s->value);
        PUSH(r->ctx, r->known, s->var);
    } else if (s->kind == STMT_IF) {
        if (may_be(r, s->value, true))
            replay_block(r, &s->body);
        if (may_be(r, s->value, false))
            replay_block(r, &s->otherwise);
    } else if (s->kind == STMT_FOR && is_known(r, s->value) && is_known(r, s->end)) {
        replay_trips(r, s);
    } else if (s->kind == STMT_FOR || s->kind == STMT_WHILE) {
        /* The second trip shows what the first one destroyed. */
        for (int trip = 0; trip < 2; trip++) {
            replay_block(r, &s->body);
            replay_accesses(r, s->kind == STMT_FOR ? s->end : s->value, r->x);
        }
    }
}

static void replay_block(Replay *r, const Block *block)
{
    int outer = r->known.count;
    EACH (const Stmt, s, *block)
        replay_statement(r, s);
    r->known.count = outer;
}

void verify_overlap(Context *ctx, const Kernel *kernel, const Argument *x, const Argument *y)
{
    ENSURE(!x->parameter->is_written && x->parameter->may_overlap && y->parameter->may_overlap);
    ENSURE(!dtype_is_packed(x->buffer->dtype) && !dtype_is_packed(y->buffer->dtype));
    Replay replay = {ctx, x, y, allocate(ctx, (size_t)buffer_bytes(x->buffer))};
    replay_block(&replay, &kernel->function->body);
}
