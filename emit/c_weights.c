/* The weights: one constant structure, in the source or in a file of its own. */
#include <inttypes.h>
#include <string.h>

#include "emit/c_expr.h"
#include "emit/emit.h"

enum { SMALLEST_ALIGNED = 64 };

/* A packed type is printed as its bytes. */
static DType printed_dtype(const Buffer *weight)
{
    return dtype_is_packed(weight->dtype) ? DT_U8 : weight->dtype;
}

static int64_t printed_count(const Buffer *weight)
{
    return buffer_bytes(weight) / dtype_storage_bytes(weight->dtype);
}

static bool is_aligned(const Emitter *e, const Buffer *weight)
{
    return e->options->target->alignment > dtype_storage_bytes(weight->dtype) && buffer_bytes(weight) >= SMALLEST_ALIGNED;
}

static void write_members(const Emitter *e, Writer *w)
{
    EACH (const Buffer, weight, e->program->weights)
        write_line(w, "%s%s %s[%" PRId64 "];", is_aligned(e, weight) ? "ALIGNED " : "",
                   dtype_storage_type(weight->dtype), weight->name,
                   printed_count(weight) ? printed_count(weight) : 1);
}

/* In a file of their own, the symbol carries a digest of the layout, so that weights made for
 * other code do not link. */
const char *weights_symbol(const Emitter *e)
{
    if (e->options->weights == WEIGHTS_INLINE)
        return format(e->ctx, "%s_weights", e->name);
    Text layout = {.ctx = e->ctx};
    EACH (const Buffer, weight, e->program->weights)
        text_printf(&layout, "%s %s %d;", weight->name, buffer_type_text(e->ctx, weight),
                    is_aligned(e, weight));
    return format(e->ctx, "%s_weights_%012" PRIx64, e->name,
                  hash_bytes(text_string(&layout), layout.length) >> 16);
}

static const char *definition_head(const Emitter *e)
{
    return format(e->ctx, "%sconst struct %s_weights %s %s_WEIGHTS_ATTRIBUTE",
                  e->options->weights == WEIGHTS_INLINE ? "static " : "", e->name,
                  weights_symbol(e), e->prefix);
}

static void write_attribute_default(const Emitter *e, Writer *w)
{
    write_comment(w, "Define this to place the weights, in a linker section of their own, say.");
    text_printf(&w->text, "#ifndef %s_WEIGHTS_ATTRIBUTE\n#define %s_WEIGHTS_ATTRIBUTE\n#endif\n",
                e->prefix, e->prefix);
}

void write_weights_type(const Emitter *e, Writer *w)
{
    bool any_aligned = false;
    EACH (const Buffer, weight, e->program->weights)
        any_aligned = any_aligned || is_aligned(e, weight);
    if (any_aligned)
        text_printf(&w->text,
                    "#ifdef __GNUC__\n#define ALIGNED __attribute__((aligned(%d)))\n"
                    "#else\n#define ALIGNED\n#endif\n\n",
                    e->options->target->alignment);
    write_open(w, format(e->ctx, "struct %s_weights", e->name));
    write_members(e, w);
    write_close(w, ";");
    write_blank(w);
    if (e->options->weights == WEIGHTS_SEPARATE) {
        write_comment(w, "The name holds a digest of that layout, so that no other weights link.");
        write_line(w, "extern const struct %s_weights %s;", e->name, weights_symbol(e));
    } else {
        write_attribute_default(e, w);
        write_line(w, "%s;", definition_head(e));
    }
    write_blank(w);
}

static void write_values(Writer *w, const Buffer *weight)
{
    static const char MARGIN[] = "       ";
    DType dtype = printed_dtype(weight);
    Text literal = {.ctx = w->text.ctx};
    int64_t count = printed_count(weight);
    size_t column = 0;
    for (int64_t i = 0; i < count || i == 0; i++) {
        literal.length = 0;
        text_append(&literal, " ", 1);
        c_literal(&literal, dtype, count ? scalar_load(dtype, weight->data, i) : (Scalar){0});
        text_append(&literal, ",", 1);
        if (column + literal.length > LINE_WIDTH) {
            text_append(&w->text, "\n", 1);
            column = 0;
        }
        if (column == 0)
            text_append(&w->text, MARGIN, column = strlen(MARGIN));
        text_append(&w->text, literal.bytes, literal.length);
        column += literal.length;
    }
    write_blank(w);
}

void write_weights(const Emitter *e, Writer *w)
{
    if (e->options->weights == WEIGHTS_SEPARATE)
        write_attribute_default(e, w);
    write_open(w, format(e->ctx, "%s =", definition_head(e)));
    EACH (const Buffer, weight, e->program->weights) {
        const char *source = weight->source ? comment_text(e->ctx, weight->source) : NULL;
        write_comment(w, "%s%s%.60s", buffer_type_text(e->ctx, weight), source ? ", from " : "",
                      source ? source : "");
        write_open(w, format(e->ctx, ".%s =", weight->name));
        write_values(w, weight);
        write_close(w, ",");
    }
    write_close(w, ";");
}

const char *emit_weights_source(const Emitter *e)
{
    Writer *w = writer_new(e->ctx);
    write_comment(w, "%s\nThe weights of the model whose SHA-256 is\n%s.", generated_by(e),
                  e->model_sha256);
    text_add(&w->text, "#include <math.h>\n#include <stdint.h>\n\n");
    if (e->program->weights.count) {
        write_weights_type(e, w);
        write_weights(e, w);
    }
    return text_string(&w->text);
}
