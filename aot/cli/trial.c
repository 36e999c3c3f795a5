#include "aot/cli/trial.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "aot/base/numbers.h"
#include "aot/base/process.h"
#include "aot/base/system.h"
#include "aot/cli/port_values.h"
#include "aot/cli/toolchain.h"
#include "aot/ir/status.h"
#include "runtime_crt/probe/probe.h"

#define TRIAL_NAME "tested"

enum { BENCH_MILLISECONDS = 500, UNWRITTEN = 0xA5 };

static const char *const HOOKS[] = {
    "BEGIN(name)={ void probe_begin(void); probe_begin(); }",
    "END(name)={ void probe_end(const char *); probe_end(name); }",
};

typedef struct Job {
    const Arguments *arguments;
    const Emitter *e;
    const char *folder;
    StringList sources;
    Bytes weights_file;
    uint32_t milliseconds; /* for how long the host repeats a run */
    /* The memory of a run: the report, then each argument of the run function. */
    int64_t size, workspace, state, weights;
    Map ports;      /* from a C name to its int64_t offset */
    Text call;      /* the arguments */
    uint8_t *image; /* before a run, and then after it */
    uint32_t stack_bytes;
} Job;

static int64_t add_argument(Job *job, int64_t bytes)
{
    int64_t offset = round_up(job->size, PROBE_ALIGNMENT);
    job->size = offset + bytes;
    text_join(&job->call, ", ", format(job->e->ctx, "(void *)(memory + %" PRId64 ")", offset));
    return offset;
}

static void place_ports(Job *job, const Buffers *ports)
{
    Context *ctx = job->e->ctx;
    EACH (const Buffer, port, *ports) {
        int64_t offset = port->role == BUFFER_STATE ? job->state + port->offset
                         : port->is_in_workspace    ? job->workspace + port->offset
                                                    : add_argument(job, buffer_bytes(port));
        map_put(ctx, &job->ports, port->name, allocate_copy(ctx, &offset, sizeof offset));
    }
}

static uint8_t *memory_of(const Job *job, const Buffer *port)
{
    return job->image + *(const int64_t *)map_get(&job->ports, port->name);
}

static size_t report_bytes(const Job *job)
{
    return sizeof(ProbeReport) + (size_t)job->e->program->kernels.count * sizeof(ProbeKernel);
}

static void lay_out(Job *job)
{
    const Program *program = job->e->program;
    job->size = (int64_t)report_bytes(job);
    job->workspace = add_argument(job, program->workspace_bytes);
    job->state = program->states.count ? add_argument(job, program->state_bytes) : 0;
    job->weights = job->weights_file.data ? add_argument(job, (int64_t)job->weights_file.size) : 0;
    place_ports(job, &program->inputs);
    place_ports(job, &program->outputs);
    place_ports(job, &program->states);
    job->size = round_up(job->size, PROBE_ALIGNMENT);
    job->image = allocate(program->ctx, (size_t)job->size);
}

static const char *glue(const Job *job)
{
    Text text = {.ctx = job->e->ctx};
    text_printf(&text,
                "#include \"runtime_crt/probe/probe.h\"\n#include \"" TRIAL_NAME ".h\"\n"
                "int probe_call(unsigned char *memory) { return " TRIAL_NAME "_run(%s); }\n"
                "const char *const probe_kernel_names[] = {\n",
                text_string(&job->call));
    EACH (const Kernel, kernel, job->e->program->kernels)
        text_printf(&text, "\"%s\",\n", kernel->name);
    text_add(&text, "\"\"};\n");
    return text_string(&text);
}

static Job *new_job(const Arguments *arguments, const Emitter *e, const char *folder)
{
    Context *ctx = e->ctx;
    Job *job = NEW(ctx, Job);
    *job = (Job){arguments, e, folder, .call = {.ctx = ctx}};
    OutputFiles files = generated_files(e, format(ctx, "%s/" TRIAL_NAME, folder));
    files_replace(ctx, &files);
    for (int i = 0; i < files.count; i++) {
        if (files.items[i].is_binary)
            job->weights_file = file_read(ctx, files.items[i].path);
        else if (ends_with(files.items[i].path, ".c"))
            PUSH(ctx, job->sources, files.items[i].path);
    }
    lay_out(job);
    const char *source = glue(job);
    PUSH(ctx, job->sources, write_in_folder(ctx, folder, "glue.c", source, strlen(source)));
    return job;
}

static void write_before(const Job *job, const Sample *sample)
{
    Context *ctx = job->e->ctx;
    memset(job->image, UNWRITTEN, (size_t)job->size);
    memset(job->image, 0, report_bytes(job));
    ProbeReport request = {(uint32_t)job->e->program->kernels.count, job->milliseconds};
    memcpy(job->image, &request, sizeof request);
    if (job->weights_file.data)
        memcpy(job->image + job->weights, job->weights_file.data, job->weights_file.size);
    Buffers ports = ports_read(job->e->program);
    EACH (const Buffer, port, ports) {
        Tensor tensor = input_for_port(ctx, port, &sample->inputs);
        if (buffer_bytes(port))
            memcpy(memory_of(job, port), tensor.data, (size_t)buffer_bytes(port));
    }
    write_in_folder(ctx, job->folder, "before", job->image, (size_t)job->size);
}

/* The image ends the file. On a board, the report of bench/firmware.c begins it. */
static void read_after(Job *job)
{
    enum { STACK_WORD = 1 };
    Context *ctx = job->e->ctx;
    const char *path = format(ctx, "%s/after", job->folder);
    FILE *file = system_open(path, "rb");
    uint32_t words[STACK_WORD + 1] = {0};
    bool is_whole = file && fread(words, sizeof words, 1, file) == 1 &&
                    fseek(file, -(long)job->size, SEEK_END) == 0 &&
                    fread(job->image, (size_t)job->size, 1, file) == 1;
    if (file)
        fclose(file);
    if (!is_whole)
        fail(ctx, "the run ended before it had written its results");
    system_remove(path);
    job->stack_bytes = words[STACK_WORD];
}

static const ProbeReport *run(Job *job, const Sample *sample)
{
    Context *ctx = job->e->ctx;
    write_before(job, sample);
    run_probe(job->arguments, job->folder);
    read_after(job);
    const ProbeReport *report = (const void *)job->image;
    if (report->runs == 0 || report->status > STATUS_ERROR_WEIGHTS)
        fail(ctx, "the run overwrote memory that is not the model's");
    if (report->status != STATUS_OK)
        fail(ctx, "the model returned the status %d: %s. %s", (int)report->status,
             status_meaning((RunStatus)report->status),
             sample->is_seeded ? "Give it valid inputs with --data"
                               : format(ctx, "The inputs were those of %s", sample->label));
    return report;
}

static Tensor *result_of(const Job *job, const Buffer *port, DType size_type)
{
    Context *ctx = job->e->ctx;
    Tensor *tensor = NEW(ctx, Tensor);
    *tensor = (Tensor){port->dtype, port->shape,
                       allocate_copy(ctx, memory_of(job, port), (size_t)buffer_bytes(port))};
    const Buffer *extent = extent_of_output(job->e->program, port);
    for (int i = 0; extent && i < port->shape.rank; i++)
        tensor->shape.at[i] =
            clamp64(scalar_load(size_type, memory_of(job, extent), i).i, 0, port->shape.at[i]);
    return tensor;
}

typedef struct Order {
    const Arguments *arguments;
    const Emitter *e;
    const Samples *samples;
    Map *results;
    Measures measures;
} Order;

static void run_samples_in(const char *folder, void *data)
{
    const Order *order = data;
    Job *job = new_job(order->arguments, order->e, folder);
    /* Data that does not fit is refused before the slow build. */
    write_before(job, order->samples->items[0]);
    build_probe(job->arguments, folder, &job->sources);
    Buffers ports = ports_written(job->e->program);
    for (int i = 0; i < order->samples->count; i++) {
        const ProbeReport *report = run(job, order->samples->items[i]);
        DType size_type = report->size_t_bytes == sizeof(uint32_t) ? DT_U32 : DT_U64;
        EACH (const Buffer, port, ports)
            map_put(job->e->ctx, &order->results[i], result_name(port),
                    result_of(job, port, size_type));
    }
}

Map *run_samples(const Arguments *arguments, const Emitter *e, const Samples *samples)
{
    Order order = {arguments, e, samples, NEW_ARRAY(e->ctx, Map, samples->count)};
    with_temporary_folder(e->ctx, run_samples_in, &order);
    return order.results;
}

static int64_t cost_of(const ProbeReport *report, uint64_t ticks)
{
    return llround((double)ticks * 1000 / report->tick_rate);
}

static void measure_kernels(Job *job, const Sample *sample, Measures *measures)
{
    Context *ctx = job->e->ctx;
    StringList words = {0};
    EACH (const char, source, job->sources)
        PUSH(ctx, words, source);
    for (int i = 0; i < COUNT_OF(HOOKS); i++)
        PUSH(ctx, words, format(ctx, "-D%s_KERNEL_%s", job->e->prefix, HOOKS[i]));
    build_probe(job->arguments, job->folder, &words);
    const ProbeReport *report = run(job, sample);
    measures->runs = (int)report->runs;
    measures->kernel_costs = NEW_ARRAY(ctx, int64_t, job->e->program->kernels.count);
    for (int i = 0; i < job->e->program->kernels.count; i++) {
        measures->kernel_costs[i] = cost_of(report, report->kernels[i].fewest_ticks);
        measures->total += measures->kernel_costs[i];
    }
}

/* What the probe just built has beyond a probe with no model in it. */
static int64_t flash_bytes(const Job *job)
{
    Context *ctx = job->e->ctx;
    int64_t with_model = probe_flash_bytes(ctx, job->folder);
    const char *stand_in = "-Wl,--defsym=probe_call=board_fault,--defsym=probe_kernel_names=0";
    build_probe(job->arguments, job->folder, &(StringList){&stand_in, 1, 1});
    return with_model - probe_flash_bytes(ctx, job->folder) + (int64_t)job->weights_file.size;
}

static void measure_in(const char *folder, void *data)
{
    Order *order = data;
    const Sample *sample = order->samples->items[0];
    Measures *measures = &order->measures;
    Job *job = new_job(order->arguments, order->e, folder);
    job->milliseconds = BENCH_MILLISECONDS;
    write_before(job, sample);
    measure_kernels(job, sample, measures);

    build_probe(job->arguments, folder, &job->sources);
    const ProbeReport *report = run(job, sample);
    /* The clock has 32 bits, and the kernels' sum tells how often it went round. */
    int64_t lap = cost_of(report, UINT64_C(1) << 32), rest = cost_of(report, report->fewest_ticks);
    measures->run_cost =
        rest + lap * max64(0, llround((double)(measures->total - rest) / (double)lap));
    if (job->arguments->options.target->board.folder) {
        measures->stack_bytes = job->stack_bytes;
        measures->flash_bytes = flash_bytes(job);
    }
}

Measures measure(const Arguments *arguments, const Emitter *e, const Sample *sample)
{
    Order order = {arguments, e, &(Samples){(Sample **)&sample, 1, 1}};
    with_temporary_folder(e->ctx, measure_in, &order);
    return order.measures;
}

Arguments *for_trial(const Arguments *arguments, const Sample *sample)
{
    Arguments *copy = allocate_copy(arguments->ctx, arguments, sizeof *arguments);
    copy->import.samples = sample->inputs;
    copy->options.name = TRIAL_NAME;
    return copy;
}
