/* aotc bench MODEL.onnx */
#include "aot/cli/report.h"
#include "aot/cli/toolchain.h"
#include "aot/cli/trial.h"

static const char *unit_of(const Arguments *arguments)
{
    return arguments->options.target->board.folder ? "instructions" : "nanoseconds";
}

static void print_json(const Arguments *arguments, const Program *program, const Trial *trial,
                       int64_t total)
{
    cJSON *report = json_report();
    cJSON_AddStringToObject(report, "ran_on", toolchain_text(arguments));
    cJSON_AddStringToObject(report, "unit", unit_of(arguments));
    cJSON_AddNumberToObject(report, "runs", trial->runs);
    cJSON_AddNumberToObject(report, "total", (double)total);
    cJSON *kernels = cJSON_AddArrayToObject(report, "kernels");
    for (int i = 0; i < program->kernels.count; i++) {
        cJSON *kernel = json_add_named(kernels, program->kernels.items[i]->name);
        cJSON_AddNumberToObject(kernel, "cost", (double)trial->costs[i]);
        cJSON_AddNumberToObject(kernel, "macs", (double)program->kernels.items[i]->macs);
    }
    json_print(arguments->ctx, report);
}

static void print_text(const Arguments *arguments, const Program *program, const Trial *trial,
                       int64_t total)
{
    Context *ctx = arguments->ctx;
    printf("Ran on %s.\n", toolchain_text(arguments));
    if (trial->runs > 1)
        printf("Each kernel has its best time in %s runs.\n", with_commas(ctx, trial->runs));
    Table table = {ctx, "lrrrl"};
    TABLE_ROW(&table, "kernel", unit_of(arguments), "share", "MACs", "nodes and shapes");
    for (int i = 0; i < program->kernels.count; i++) {
        const Kernel *kernel = program->kernels.items[i];
        TABLE_ROW(&table, kernel->name, with_commas(ctx, trial->costs[i]),
                  format(ctx, "%.1f%%", total ? 100 * (double)trial->costs[i] / (double)total : 0),
                  with_commas(ctx, kernel->macs), kernel_summary(ctx, kernel));
    }
    TABLE_ROW(&table, "all kernels", with_commas(ctx, total), "", with_commas(ctx, program->macs),
              "");
    table_print(&table);
}

int run_bench(const Arguments *arguments)
{
    const char *path = arguments->paths.items[0];
    Outline outline = outline_onnx(arguments->ctx, path);
    Samples samples = read_samples(arguments->ctx, &outline, &arguments->data);
    Arguments *shaped = with_shapes_of(arguments, &outline, &samples.inputs);
    shaped->options.name = TRIAL_NAME;
    const Emitter *e = &compile_model(shaped, path)->emitter;
    seed_inputs(e->program, &samples.inputs);
    Trial trial = run_trial(shaped, e, &samples.inputs, true);
    int64_t total = 0;
    for (int i = 0; i < e->program->kernels.count; i++)
        total += trial.costs[i];
    (arguments->wants_json ? print_json : print_text)(arguments, e->program, &trial, total);
    return EXIT_DONE;
}
