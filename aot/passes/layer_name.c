#include "aot/passes/layer_name.h"

#include <string.h>

#include "aot/base/identifier.h"
#include "aot/base/list.h"
#include "aot/base/text.h"
#include "aot/ir/ops/pieces.h"
#include "aot/ir/ops/view.h"

enum { LONGEST_NAME = 36 };

/* Words that exporters add to the name that the model's author chose. */
static const char *const FILLER[] = {
    "weight", "weights", "bias",  "kernel", "w",          "b",          "quantized",
    "scale",  "dequant", "const", "model",  "functional", "sequential", "statefulpartitionedcall",
};

/* Exporters name what has no name by one of these, and a number. */
static const char *const COUNTER_PREFIXES[] = {"onnx::", "node_",    "val_", "const_fold",
                                               "_v_",    "_inlfunc", "p2o."};

const char *snake_case(Context *ctx, const char *name)
{
    Text spaced = {.ctx = ctx};
    for (const char *c = name; *c; c++)
        text_printf(&spaced, "%s%c", c > name && is_upper(*c) && is_lower(c[-1]) ? " " : "", *c);
    return identifier_words(ctx, text_string(&spaced), false);
}

static bool is_filler(const char *word)
{
    for (int i = 0; i < COUNT_OF(FILLER); i++)
        if (equal(word, FILLER[i]))
            return true;
    return false;
}

static size_t length_without_number(const char *name)
{
    size_t length = strlen(name);
    while (length && (is_digit(name[length - 1]) || name[length - 1] == '_'))
        length--;
    return length;
}

static bool is_counted(const char *name)
{
    for (int i = 0; i < COUNT_OF(COUNTER_PREFIXES); i++)
        if (starts_with(name, COUNTER_PREFIXES[i]))
            return true;
    size_t stem = length_without_number(name);
    bool is_path = strpbrk(name, "/.");
    return stem == 0 || (!is_path && name[stem] && (is_upper(*name) || stem == 1));
}

/* In a path, a part that starts with a capital is an operator, not a module. */
static bool is_operator(const char *part)
{
    return is_upper(*part);
}

static StringList parts_of(Context *ctx, const char *name)
{
    StringList parts = {0};
    bool is_path = strchr(name, '/');
    for (const char *at = name; *at && *at != ';' && *at != ':';) {
        size_t length = strcspn(at, "/.;:");
        const char *part = string_from_bytes(ctx, at, length);
        const char *words = identifier_words(ctx, part, false);
        const char *stem = string_from_bytes(ctx, words, length_without_number(words));
        bool is_repeat = parts.count && equal(words, parts.items[parts.count - 1]);
        if (*words && !is_filler(stem) && !(is_path && is_operator(part)) && !is_repeat)
            PUSH(ctx, parts, words);
        at += length + (at[length] == '/' || at[length] == '.');
    }
    return parts;
}

static const char *without_trailing_filler(Context *ctx, const char *name)
{
    for (const char *last; (last = strrchr(name, '_')) && is_filler(last + 1);)
        name = string_from_bytes(ctx, name, (size_t)(last - name));
    return name;
}

const char *layer_name(Context *ctx, const char *name)
{
    if (!name || is_counted(name))
        return NULL;
    StringList parts = parts_of(ctx, name);
    const char *joined = NULL;
    for (int i = parts.count - 1; i >= 0; i--) {
        const char *longer = joined ? format(ctx, "%s_%s", parts.items[i], joined)
                                    : without_trailing_filler(ctx, parts.items[i]);
        if (joined && strlen(longer) > LONGEST_NAME)
            break;
        joined = longer;
    }
    if (!joined || length_without_number(joined) == 0)
        return NULL;
    return identifier_words(ctx, format(ctx, "%.*s", LONGEST_NAME, joined), false);
}

const char *kernel_duty(const Kernel *kernel)
{
    const Node *node = kernel->main_node;
    const char *type = node->origin ? node->origin->type : "";
    if (node->op == &PAD_OP && !equal(type, "Pad"))
        return "padding";
    if (node->op == &TRANSPOSE_OP && !equal(type, "Transpose"))
        return "layout";
    return node->op == &COPY_OP ? "copy" : NULL;
}
