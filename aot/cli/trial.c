#include "aot/cli/trial.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "aot/base/numbers.h"
#include "aot/base/process.h"
#include "aot/cli/toolchain.h"
#include "aot/ir/status.h"
#include "runtime_crt/probe/probe.h"

enum { BENCH_MILLISECONDS = 500, UNWRITTEN = 0xA5 };

static const char *const HOOKS[] = {
    "BEGIN(name)={ void probe_begin(void); probe_begin(); }",
    "END(name)={ void probe_end(const char *); probe_end(name); }",
};

/* The memory of a run: the report, then each argument of the run function. */
typedef struct Job {
    const Arguments *arguments;
    const Emitter *e;
    const Map *inputs;
    bool is_profiled;
    int64_t size, workspace, state, weights;
    Map ports;      /* from a C name to its int64_t offset */
    Text call;      /* the arguments */
    uint8_t *image; /* before the run, and then after it */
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

static void lay_out(Job *job, Bytes weights)
{
    const Program *program = job->e->program;
    uint32_t kernel_count = job->is_profiled ? (uint32_t)program->kernels.count : 0;
    size_t head = sizeof(ProbeReport) + kernel_count * sizeof(ProbeKernel);
    job->size = (int64_t)head;
    job->workspace = add_argument(job, program->workspace_bytes);
    job->state = program->states.count ? add_argument(job, program->state_bytes) : 0;
    job->weights = weights.data ? add_argument(job, (int64_t)weights.size) : 0;
    place_ports(job, &program->inputs);
    place_ports(job, &program->outputs);
    place_ports(job, &program->states);
    job->size = round_up(job->size, PROBE_ALIGNMENT);

    job->image = allocate(program->ctx, (size_t)job->size);
    ProbeReport report = {kernel_count, job->is_profiled ? BENCH_MILLISECONDS : 0};
    memcpy(job->image, &report, sizeof report);
    memset(job->image + head, UNWRITTEN, (size_t)job->size - head);
    if (weights.data)
        memcpy(job->image + job->weights, weights.data, weights.size);
    Buffers ports = ports_read(program);
    EACH (const Buffer, port, ports) {
        Tensor tensor = input_for_port(program->ctx, port, job->inputs);
        if (buffer_bytes(port))
            memcpy(memory_of(job, port), tensor.data, (size_t)buffer_bytes(port));
    }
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

static void run_in(const char *folder, void *data)
{
    Job *job = data;
    Context *ctx = job->e->ctx;
    OutputFiles files = generated_files(job->e, format(ctx, "%s/" TRIAL_NAME, folder));
    files_replace(ctx, &files);
    StringList words = {0};
    Bytes weights = {0};
    for (int i = 0; i < files.count; i++) {
        if (files.items[i].is_binary)
            weights = file_read(ctx, files.items[i].path);
        else if (ends_with(files.items[i].path, ".c"))
            PUSH(ctx, words, files.items[i].path);
    }
    lay_out(job, weights);
    const char *source = glue(job);
    PUSH(ctx, words, write_in_folder(ctx, folder, "glue.c", source, strlen(source)));
    if (job->is_profiled)
        for (int i = 0; i < COUNT_OF(HOOKS); i++)
            PUSH(ctx, words, format(ctx, "-D%s_KERNEL_%s", job->e->prefix, HOOKS[i]));
    write_in_folder(ctx, folder, "before", job->image, (size_t)job->size);
    build_and_run(job->arguments, folder, &words);
    Bytes after = file_read(ctx, format(ctx, "%s/after", folder));
    if (after.size < (size_t)job->size)
        fail(ctx, "the run ended before it had written its results");
    memcpy(job->image, after.data + after.size - job->size, (size_t)job->size);
}

static Tensor *result_of(const Job *job, const Buffer *port, DType size_type)
{
    Tensor *tensor = NEW(job->e->ctx, Tensor);
    *tensor = (Tensor){port->dtype, port->shape, memory_of(job, port)};
    const Buffer *extent = extent_of_output(job->e->program, port);
    for (int i = 0; extent && i < port->shape.rank; i++)
        tensor->shape.at[i] =
            clamp64(scalar_load(size_type, memory_of(job, extent), i).i, 0, port->shape.at[i]);
    return tensor;
}

Trial run_trial(const Arguments *arguments, const Emitter *e, const Map *inputs, bool is_profiled)
{
    Context *ctx = e->ctx;
    Job job = {arguments, e, inputs, is_profiled, .call = {.ctx = ctx}};
    with_temporary_folder(ctx, run_in, &job);
    const ProbeReport *report = (const void *)job.image;
    if (report->runs == 0 || report->status > STATUS_ERROR_WEIGHTS)
        fail(ctx, "the run overwrote memory that is not the model's");
    if (report->status != STATUS_OK)
        fail(ctx, "the model returned the status %d: %s. Give it valid inputs with --data",
             (int)report->status, status_meaning((RunStatus)report->status));
    Trial trial = {{0}, NEW_ARRAY(ctx, int64_t, e->program->kernels.count), (int)report->runs};
    for (int i = 0; is_profiled && i < e->program->kernels.count; i++)
        trial.costs[i] =
            llround((double)report->kernels[i].fewest_ticks * 1000 / report->tick_rate);
    Buffers ports = ports_written(e->program);
    EACH (const Buffer, port, ports)
        map_put(ctx, &trial.outputs, result_name(port),
                result_of(&job, port, report->size_t_bytes == sizeof(uint32_t) ? DT_U32 : DT_U64));
    return trial;
}
