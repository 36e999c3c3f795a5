/* The source file: the runtime pieces, the kernels, the run function, and last the weights. */
#include "emit/c_function.h"
#include "emit/emit.h"
#include "emit/runtime.h"

/* "Conv + Relu, [1,8,8,3] -> [1,8,8,16]" */
static const char *kernel_summary(Context *ctx, const Kernel *kernel)
{
    enum { MOST_TYPES = 12 };
    Text text = {.ctx = ctx};
    for (int i = 0; i < kernel->origins.count && i <= MOST_TYPES; i++)
        text_join(&text, " + ",
                  i < MOST_TYPES ? comment_text(ctx, kernel->origins.items[i]->type) : "...");
    text_join(&text, ", ",
              kernel->input ? format(ctx, "%s -> ", dims_text(ctx, kernel->input->shape)) : "");
    text_add(&text, dims_text(ctx, kernel->output->shape));
    return text_string(&text);
}

static const char *kernel_text(const Emitter *e, const Kernel *kernel, const char *name)
{
    Writer *w = writer_new(e->ctx);
    write_function(
        w, format(e->ctx, "KERNEL %s %s", kernel->function->can_fail ? "int" : "void", name),
        kernel->function, e->prefix);
    return text_string(&w->text);
}

/* Layers that would print alike share the first one's function. */
static void write_kernels(const Emitter *e, Writer *w, Map *functions)
{
    Map by_text = {0};
    EACH (const Kernel, kernel, e->program->kernels) {
        const char *summary = kernel_summary(e->ctx, kernel);
        const char *key = format(e->ctx, "%s%s", summary, kernel_text(e, kernel, "f"));
        const char *name = map_get(&by_text, key);
        if (!name) {
            name = format(e->ctx, "layer_%s", kernel->name);
            map_put(e->ctx, &by_text, key, name);
            write_comment(w, "%s: %s", kernel->name, summary);
            text_add(&w->text, kernel_text(e, kernel, name));
            write_blank(w);
        }
        map_put(e->ctx, functions, kernel->name, name);
    }
}

/* The runtime and the scalar formulas that the kernels call, then the kernels. */
static void write_functions(const Emitter *e, Writer *w, Map *functions)
{
    Functions formulas = {0};
    EACH (const Kernel, kernel, e->program->kernels)
        collect_formulas(e->ctx, kernel->function, &formulas);
    Writer *code = writer_new(e->ctx);
    EACH (Function, formula, formulas) {
        write_formula(code, formula);
        write_blank(code);
    }
    write_kernels(e, code, functions);
    append_runtime(&w->text, text_string(&code->text));
    text_add(&w->text, text_string(&code->text));
}

const char *emit_source(const Emitter *e)
{
    bool has_weights = e->program->weights.count, is_inline = e->options->weights == WEIGHTS_INLINE;
    Writer *w = writer_new(e->ctx);
    write_summary(e, w);
    text_printf(
        &w->text,
        "#include <math.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <string.h>\n\n"
        "#ifndef %s /* as in the header, so that this file compiles alone */\n",
        header_guard(e));
    write_interface(e, w);
    text_add(&w->text, "#endif\n\n");
    Map functions = {0};
    write_functions(e, w, &functions);
    if (has_weights)
        write_weights_type(e, w);
    if (is_inline) {
        write_comment(w, "The SHA-256 of the model is %s.", e->model_sha256);
        if (has_weights)
            write_weights(e, w);
        write_blank(w);
    }
    write_run(e, w, &functions);
    return text_string(&w->text);
}
