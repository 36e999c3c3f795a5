/* aotc verify MODEL.onnx */
#include "aot/cli/comparison.h"
#include "aot/cli/report.h"
#include "aot/cli/toolchain.h"
#include "aot/cli/trial.h"
#include "aot/passes/layer_name.h"
#include "aot/passes/unoptimised.h"

typedef struct Verification {
    Context *ctx;
    Arguments *arguments;
    Outline outline;
    Samples samples;
    const Compilation *compilation;
    int seeded_count;
    bool has_expected; /* the user gave outputs */
    LIST(Comparison *) outputs;
    StringList unchecked;
    /* After a mismatch: */
    const Kernel *culprit;
    Comparison divergence;
    const char *search_error;
} Verification;

static Comparison compare_port(const Verification *v, const Buffer *port, const Map *got,
                               const Map *expected)
{
    const char *name = result_name(port);
    Tensor want = converted_for_port(v->ctx, port, name, *(Tensor *)map_get(expected, name));
    return compare_tensors(v->ctx, name, *(Tensor *)map_get(got, name), want,
                           tolerance_for(v->arguments, v->compilation->precision, want));
}

/* It runs on the host, whatever the user's target, compiler and flags. */
static Map run_unoptimised(Verification *v, const ImportOptions *import)
{
    Arguments plain = {v->ctx, .import = *import,
                       .options = {.name = TRIAL_NAME, .target = target_at(0)},
                       .cflags = "-O1 -DAOTC_NO_DISPATCH"};
    FILE *notes = v->ctx->notes;
    v->ctx->notes = NULL;
    const Compilation *reference =
        compile_model_by(&plain, v->arguments->paths.items[0], compile_unoptimised);
    v->ctx->notes = notes;
    v->seeded_count += seed_inputs(reference->emitter.program, &v->samples.inputs);
    return run_trial(&plain, &reference->emitter, &v->samples.inputs, false).outputs;
}

/* Data for a tensor inside the model would otherwise pass without being looked at. */
static void refuse_inner_data(const Verification *v)
{
    StringList outputs = {0};
    EACH (const DeclaredPort, port, v->outline.outputs)
        PUSH(v->ctx, outputs, port->name);
    EACH (const char, name, v->outline.tensors)
        if (map_get(&v->samples.outputs, name) && !strings_contain(&outputs, name) &&
            !strings_contain(&v->arguments->import.outputs, name))
            fail(v->ctx, "there is data for '%s', which is not an output; add --output %s",
                 printable(v->ctx, name), shell_word(v->ctx, name));
}

static void compare_outputs(Verification *v)
{
    const Emitter *e = &v->compilation->emitter;
    v->has_expected = v->samples.outputs.count > 0;
    Map expected = v->has_expected ? v->samples.outputs : run_unoptimised(v, &v->arguments->import);
    Trial trial = run_trial(v->arguments, e, &v->samples.inputs, false);
    Buffers ports = ports_written(e->program);
    EACH (const Buffer, port, ports) {
        if (!map_get(&expected, result_name(port))) {
            PUSH(v->ctx, v->unchecked, result_name(port));
            continue;
        }
        Comparison comparison = compare_port(v, port, &trial.outputs, &expected);
        PUSH(v->ctx, v->outputs, allocate_copy(v->ctx, &comparison, sizeof comparison));
    }
    if (!v->outputs.count)
        fail(v->ctx, "the data has a file for none of the outputs; add --data OUTPUT=FILE");
}

/* Makes an output of the last tensor of each layer, and runs both programs again. */
static void find_divergence(void *data)
{
    Verification *v = data;
    Map makers = {0};
    EACH (const Kernel, kernel, v->compilation->emitter.program->kernels)
        if (kernel->origins.count && !kernel_duty(kernel))
            map_put(v->ctx, &makers, kernel->origins.items[kernel->origins.count - 1]->output,
                    kernel);
    Arguments opened = *v->arguments;
    opened.import.outputs = opened.options.states = opened.options.renames = (StringList){0};
    opened.options.ram_limit = 0;
    opened.options.dump = NULL;
    opened.self_test = NULL;
    EACH (const char, name, v->outline.tensors)
        if (map_get(&makers, name))
            PUSH(v->ctx, opened.import.outputs, name);
    Map expected = run_unoptimised(v, &opened.import);
    const Emitter *e = &compile_model(&opened, opened.paths.items[0])->emitter;
    Trial trial = run_trial(&opened, e, &v->samples.inputs, false);
    Buffers ports = ports_written(e->program);
    for (int i = 0; i < ports.count && !v->culprit; i++) {
        v->divergence = compare_port(v, ports.items[i], &trial.outputs, &expected);
        v->culprit = v->divergence.mismatch ? map_get(&makers, v->divergence.name) : NULL;
    }
}

static const char *diagnosis(const Verification *v)
{
    Context *ctx = v->ctx;
    if (v->search_error)
        return format(ctx, "The layers could not be compared one by one: %s.", v->search_error);
    if (v->culprit)
        return format(ctx,
                      "The first layer that diverges from the unoptimised graph is %s (%s), at the "
                      "tensor '%s': %s.",
                      v->culprit->name, kernel_summary(ctx, v->culprit),
                      printable(ctx, v->divergence.name), v->divergence.mismatch);
    if (v->has_expected)
        return "Every layer agrees with the unoptimised graph, so check that the data is this "
               "model's. To check one layer against your framework, add --output TENSOR --data "
               "TENSOR=FILE.";
    return "No layer diverges once each is made an output, so the fault is in an optimisation "
           "across layers. Please report it.";
}

static const char *inputs_source(const Verification *v)
{
    return !v->seeded_count                                    ? "given"
           : (size_t)v->seeded_count < v->samples.inputs.count ? "given and seeded"
                                                               : "seeded";
}

static void print_json(const Verification *v, bool has_passed)
{
    cJSON *report = json_report();
    cJSON_AddBoolToObject(report, "passed", has_passed);
    cJSON_AddStringToObject(report, "ran_on", toolchain_text(v->arguments));
    cJSON_AddStringToObject(report, "reference", v->has_expected ? "data" : "unoptimised");
    cJSON_AddStringToObject(report, "inputs", inputs_source(v));
    cJSON *outputs = cJSON_AddArrayToObject(report, "outputs");
    EACH (const Comparison, output, v->outputs) {
        cJSON *object = json_add_named(outputs, output->name);
        cJSON_AddNumberToObject(object, "largest_error", output->largest_error);
        cJSON_AddNumberToObject(object, "rtol", output->tolerance.relative);
        cJSON_AddNumberToObject(object, "atol", output->tolerance.absolute);
        if (output->mismatch)
            cJSON_AddStringToObject(object, "mismatch", output->mismatch);
    }
    cJSON *unchecked = cJSON_AddArrayToObject(report, "unchecked");
    EACH (const char, name, v->unchecked)
        cJSON_AddItemToArray(unchecked, cJSON_CreateString(name));
    if (!has_passed)
        cJSON_AddStringToObject(report, "diagnosis", diagnosis(v));
    if (v->culprit) {
        cJSON *layer = cJSON_AddObjectToObject(report, "first_divergence");
        cJSON_AddStringToObject(layer, "kernel", v->culprit->name);
        cJSON_AddStringToObject(layer, "tensor", v->divergence.name);
    }
    json_print(v->ctx, report);
}

static void print_text(const Verification *v, bool has_passed)
{
    Context *ctx = v->ctx;
    printf("Ran on %s.\nCompared with %s, on %s inputs.\n", toolchain_text(v->arguments),
           v->has_expected ? "the given outputs" : "the unoptimised graph", inputs_source(v));
    Table table = {ctx, "lrrrl"};
    TABLE_ROW(&table, "output", "largest error", "atol", "rtol", "");
    EACH (const Comparison, output, v->outputs)
        TABLE_ROW(&table, output->name, format(ctx, "%.3g", output->largest_error),
                  format(ctx, "%.3g", output->tolerance.absolute),
                  format(ctx, "%.3g", output->tolerance.relative),
                  output->mismatch ? output->mismatch : "ok");
    EACH (const char, name, v->unchecked)
        TABLE_ROW(&table, name, "", "", "", "not checked: the data has no file for it");
    table_print(&table);
    if (has_passed)
        printf("Passed.\n");
    else
        printf("Failed. %s\n", diagnosis(v));
}

int run_verify(const Arguments *arguments)
{
    Context *ctx = arguments->ctx;
    const char *path = arguments->paths.items[0];
    Verification v = {ctx, .outline = outline_onnx(ctx, path)};
    v.samples = read_samples(ctx, &v.outline, &arguments->data);
    v.arguments = with_shapes_of(arguments, &v.outline, &v.samples.inputs);
    v.arguments->options.name = TRIAL_NAME;
    refuse_inner_data(&v);
    v.compilation = compile_model(v.arguments, path);
    compare_outputs(&v);
    bool has_passed = true;
    EACH (const Comparison, output, v.outputs)
        has_passed = has_passed && !output->mismatch;
    ctx->notes = NULL;
    if (!has_passed && !context_try(ctx, find_divergence, &v))
        v.search_error = ctx->error;
    (arguments->wants_json ? print_json : print_text)(&v, has_passed);
    return has_passed ? EXIT_DONE : EXIT_REFUSED;
}
