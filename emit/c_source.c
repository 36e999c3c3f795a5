/* The source file: the runtime pieces, the kernels, the run function, and last the weights. */
#include <string.h>

#include "aot/passes/layer_name.h"
#include "emit/c_function.h"
#include "emit/emit.h"
#include "emit/runtime.h"

const char *kernel_summary(Context *ctx, const Kernel *kernel)
{
    enum { MOST_TYPES = 12 };
    Text text = {.ctx = ctx};
    for (int i = 0; i < kernel->origins.count && i <= MOST_TYPES; i++)
        text_join(&text, " + ",
                  i < MOST_TYPES ? comment_text(ctx, kernel->origins.items[i]->type) : "...");
    const char *duty = kernel_duty(kernel);
    if (duty)
        text_printf(&text, text.length ? " (%s)" : "%s", duty);
    text_join(&text, ", ",
              kernel->input ? format(ctx, "%s -> ", dims_text(ctx, kernel->input->shape)) : "");
    text_add(&text, dims_text(ctx, kernel->output->shape));
    EACH (const Argument, argument, kernel->arguments)
        if (kernel->output->storage == STORAGE_PIECE && equal(argument->parameter->name, "y"))
            text_printf(&text, " within %s", dims_text(ctx, argument->parameter->shape));
    return text_string(&text);
}

const char *kernel_text(const Emitter *e, const Kernel *kernel, const char *name)
{
    Writer *w = writer_new(e->ctx);
    write_function(
        w, format(e->ctx, "KERNEL %s %s", kernel->function->can_fail ? "int" : "void", name),
        kernel->function, e->prefix);
    return text_string(&w->text);
}

/* The model's own names for the fused nodes, unless they are only numbered. */
static const char *node_names(Context *ctx, const Kernel *kernel)
{
    enum { MOST_NAMES = 6, LONGEST_NAME = 60 };
    Text names = {.ctx = ctx};
    for (int i = 0; i < kernel->origins.count && i < MOST_NAMES; i++) {
        const char *name = kernel->origins.items[i]->name;
        if (layer_name(ctx, name) && strlen(name) <= LONGEST_NAME)
            text_join(&names, ", ", comment_text(ctx, name));
    }
    return names.length ? format(ctx, "\nFrom %s", names.bytes) : "";
}

/* Layers that would print alike share the first one's function. */
static void write_kernels(const Emitter *e, Writer *w)
{
    Map by_text = {0};
    EACH (const Kernel, kernel, e->program->kernels) {
        const char *name = format(e->ctx, "layer_%s", kernel->name);
        const char *key = kernel_text(e, kernel, "f"), *twin = map_get(&by_text, key);
        write_comment(w, "%s: %s%s", kernel->name, kernel_summary(e->ctx, kernel),
                      node_names(e->ctx, kernel));
        if (twin) {
            bool fits = strlen(name) + strlen(twin) + strlen("#define  ") <= LINE_WIDTH;
            text_printf(&w->text, "#define %s %s%s\n", name, fits ? "" : "\\\n    ", twin);
        } else {
            map_put(e->ctx, &by_text, key, name);
            text_add(&w->text, kernel_text(e, kernel, name));
        }
        write_blank(w);
    }
}

/* The runtime and the scalar formulas that the kernels call, then the kernels. */
static void write_functions(const Emitter *e, Writer *w)
{
    Functions formulas = {0};
    EACH (const Kernel, kernel, e->program->kernels)
        collect_formulas(e->ctx, kernel->function, &formulas);
    Writer *code = writer_new(e->ctx);
    EACH (Function, formula, formulas) {
        write_formula(code, formula);
        write_blank(code);
    }
    write_kernels(e, code);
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
    write_functions(e, w);
    if (has_weights)
        write_weights_type(e, w);
    write_run(e, w);
    if (is_inline) {
        write_blank(w);
        write_comment(w, "The SHA-256 of the model is %s.", e->model_sha256);
    }
    if (is_inline && has_weights)
        write_weights(e, w);
    return text_string(&w->text);
}
