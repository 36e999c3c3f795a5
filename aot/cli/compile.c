/* aotc MODEL.onnx -o model.c */
#include <string.h>

#include "aot/base/files.h"
#include "aot/base/identifier.h"
#include "aot/cli/cli.h"
#include "aot/passes/passes.h"

static const char *output_stem(Context *ctx, const char *output)
{
    return string_from_bytes(ctx, output, strlen(output) - strlen(".c"));
}

static const char *default_name(Context *ctx, const char *output)
{
    const char *stem = output ? path_file_name(output_stem(ctx, output)) : "";
    const char *name = is_identifier(stem) ? stem : identifier_words(ctx, stem, true);
    return !*name ? "model" : is_digit(*name) ? format(ctx, "model_%s", name) : name;
}

Compilation *compile_model(const Arguments *arguments, const char *path)
{
    Context *ctx = arguments->ctx;
    Options *options = allocate_copy(ctx, &arguments->options, sizeof *options);
    if (!options->name)
        options->name = default_name(ctx, arguments->output);
    Compilation *result = NEW(ctx, Compilation);
    result->model = import_onnx(ctx, path, &arguments->import);
    ctx->where = printable(ctx, path);
    result->emitter = (Emitter){
        .ctx = ctx,
        .program = compile_module(result->model.module, options),
        .options = options,
        .name = options->name,
        .prefix = string_upper(ctx, options->name),
        .flags = arguments->shaping_flags.length ? arguments->shaping_flags.bytes : "none",
        .model_sha256 = result->model.sha256,
    };
    ctx->where = NULL;
    return result;
}

static void add_file(Context *ctx, OutputFiles *files, const char *path, const char *text)
{
    for (int i = 0; i < files->count; i++)
        if (same_file(ctx, files->items[i].path, path))
            fail(ctx, "two outputs would both be written to '%s'; give each its own path",
                 printable(ctx, path));
    PUSH(ctx, *files, (OutputFile){path, {(const uint8_t *)text, strlen(text)}});
}

static OutputFiles generate(const Arguments *arguments, const Emitter *e)
{
    Context *ctx = arguments->ctx;
    OutputFiles files = {0};
    const char *stem = output_stem(ctx, arguments->output);
    add_file(ctx, &files, arguments->output, emit_source(e));
    add_file(ctx, &files, format(ctx, "%s.h", stem), emit_header(e));
    if (e->options->weights == WEIGHTS_SEPARATE)
        add_file(ctx, &files, format(ctx, "%s_weights.c", stem), emit_weights_source(e));
    if (arguments->manifest)
        add_file(ctx, &files, arguments->manifest, emit_manifest(e));
    return files;
}

int run_compile(const Arguments *arguments)
{
    Context *ctx = arguments->ctx;
    const Compilation *compilation = compile_model(arguments, arguments->paths.items[0]);
    if (!arguments->output)
        return EXIT_DONE;
    OutputFiles files = generate(arguments, &compilation->emitter);
    for (int i = 0; i < files.count; i++)
        EACH (const char, source, compilation->model.files_read)
            if (same_file(ctx, files.items[i].path, source))
                fail(ctx, "'%s' is an input, and would be overwritten; choose another output path",
                     printable(ctx, source));
    files_replace(ctx, &files);
    return EXIT_DONE;
}
