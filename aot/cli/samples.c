#include "aot/cli/samples.h"

#include <math.h>
#include <string.h>

#include "aot/base/suggest.h"

static void read_sample(Context *ctx, Samples *samples, Map *map, const char *name,
                        const char *path)
{
    Tensor tensor = tensor_file_read(ctx, path);
    map_put(ctx, map, name, allocate_copy(ctx, &tensor, sizeof tensor));
    PUSH(ctx, samples->files_read, path);
}

static void read_numbered(Context *ctx, Samples *samples, Map *map, const char *stem,
                          const DeclaredPorts *ports)
{
    for (int i = 0; i < ports->count; i++) {
        const char *path = format(ctx, "%s_%d.pb", stem, i);
        path = file_exists(path) ? path : format(ctx, "%s_%d.npy", stem, i);
        if (file_exists(path))
            read_sample(ctx, samples, map, ports->items[i]->name, path);
    }
}

static void read_folder(Context *ctx, Samples *samples, const Outline *outline, const char *folder)
{
    const char *inner = format(ctx, "%s/test_data_set_0", folder);
    folder = path_resolve(ctx, inner) ? inner : folder;
    int count = samples->files_read.count;
    read_numbered(ctx, samples, &samples->inputs, format(ctx, "%s/input", folder),
                  &outline->inputs);
    read_numbered(ctx, samples, &samples->outputs, format(ctx, "%s/output", folder),
                  &outline->outputs);
    if (samples->files_read.count == count)
        fail(ctx, "'%s' is not a folder with input_0.pb, output_0.pb and so on, or such .npy files",
             printable(ctx, folder));
}

/* Both names and paths may hold '=', so the longest name that fits wins. */
static void read_named(Context *ctx, Samples *samples, const Outline *outline, const char *source)
{
    StringList names = {0};
    EACH (const DeclaredPort, port, outline->inputs)
        PUSH(ctx, names, port->name);
    EACH (const char, name, outline->tensors)
        PUSH(ctx, names, name);
    int best = -1;
    for (int i = 0; i < names.count; i++)
        if (starts_with(source, format(ctx, "%s=", names.items[i])) &&
            (best < 0 || strlen(names.items[i]) > strlen(names.items[best])))
            best = i;
    if (best < 0)
        fail(ctx, "--data %s: the model has no tensor of that name%s", shell_word(ctx, source),
             suggestion(ctx, string_from_bytes(ctx, source, strcspn(source, "=")), &names));
    read_sample(ctx, samples, best < outline->inputs.count ? &samples->inputs : &samples->outputs,
                names.items[best], source + strlen(names.items[best]) + 1);
}

Samples read_samples(Context *ctx, const Outline *outline, const StringList *sources)
{
    Samples samples = {0};
    EACH (const char, source, *sources) {
        if (strchr(source, '=') && !path_resolve(ctx, source))
            read_named(ctx, &samples, outline, source);
        else
            read_folder(ctx, &samples, outline, source);
    }
    return samples;
}

Arguments *with_shapes_of(const Arguments *arguments, const Outline *outline, const Map *inputs)
{
    Context *ctx = arguments->ctx;
    Arguments *copy = allocate_copy(ctx, arguments, sizeof *arguments);
    EACH (const DeclaredPort, port, outline->inputs) {
        const Tensor *tensor = map_get(inputs, port->name);
        if (tensor && port->shape_flag)
            PUSH(ctx, copy->import.shapes,
                 format(ctx, "%s=%s", port->name, dims_text(ctx, tensor->shape)));
    }
    return copy;
}

static Buffers with_states(const Program *program, const Buffers *ports)
{
    Buffers all = {0};
    EACH (Buffer, port, *ports)
        if (!port->port->is_extent)
            PUSH(program->ctx, all, port);
    EACH (Buffer, state, program->states)
        PUSH(program->ctx, all, state);
    return all;
}

Buffers ports_read(const Program *program)
{
    return with_states(program, &program->inputs);
}

Buffers ports_written(const Program *program)
{
    return with_states(program, &program->outputs);
}

const char *result_name(const Buffer *port)
{
    return port->next ? port->next->name : port->port->name;
}

/* Floats lie in [-1, 1] and bytes anywhere. Wider integers may be indices, so they are 0 or 1. */
static Scalar seeded(DType dtype, uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    int64_t bits = (int64_t)(*seed >> 40);
    if (dtype_is(dtype, KIND_FLOAT))
        return scalar_from_double(dtype, (double)bits / (1 << 23) - 1);
    bool is_byte = dtype_is(dtype, KIND_INTEGER) && dtype_info(dtype)->bits <= 8;
    return scalar_normalize(dtype, (Scalar){.i = is_byte ? bits >> 8 : bits >> 23});
}

int seed_inputs(const Program *program, Map *inputs)
{
    Context *ctx = program->ctx;
    Buffers ports = ports_read(program);
    uint64_t seed = 1;
    int count = 0;
    EACH (const Buffer, port, ports) {
        if (map_get(inputs, port->port->name))
            continue;
        void *data = allocate(ctx, (size_t)buffer_bytes(port));
        for (int64_t i = 0; i < dims_product(port->shape); i++)
            scalar_store(port->dtype, data, i, seeded(port->dtype, &seed));
        map_put(ctx, inputs, port->port->name,
                allocate_copy(ctx, &(Tensor){port->dtype, port->shape, data}, sizeof(Tensor)));
        count++;
    }
    return count;
}

static Scalar quantized(const Buffer *port, double real)
{
    double steps = nearbyintf((float)real / port->port->scale) + (double)port->port->zero_point;
    steps = fmax(steps, scalar_to_double(port->dtype, dtype_lowest(port->dtype)));
    steps = fmin(steps, scalar_to_double(port->dtype, dtype_highest(port->dtype)));
    return scalar_from_double(port->dtype, steps);
}

Tensor converted_for_port(Context *ctx, const Buffer *port, const char *name, Tensor tensor)
{
    if (tensor.dtype == port->dtype)
        return tensor;
    bool is_float_port = dtype_is(port->dtype, KIND_FLOAT);
    if (!dtype_is(tensor.dtype, KIND_FLOAT) || (!is_float_port && port->port->scale == 0))
        fail(ctx, "the data for '%s' is %s, but the model has %s; save it as that",
             printable(ctx, name), dtype_name(tensor.dtype), dtype_name(port->dtype));
    int64_t count = dims_product(tensor.shape);
    void *data = allocate(ctx, (size_t)dtype_bytes(port->dtype, count));
    for (int64_t i = 0; i < count; i++) {
        double real = scalar_to_double(tensor.dtype, scalar_load(tensor.dtype, tensor.data, i));
        scalar_store(port->dtype, data, i,
                     is_float_port ? scalar_from_double(port->dtype, real) : quantized(port, real));
    }
    return (Tensor){port->dtype, tensor.shape, data};
}

Tensor input_for_port(Context *ctx, const Buffer *port, const Map *inputs)
{
    const char *name = port->port->name;
    const Tensor *tensor = map_get(inputs, name);
    if (!tensor)
        fail(ctx, "the data has no file for the input '%s'", printable(ctx, name));
    if (!dims_equal(tensor->shape, port->shape))
        fail(ctx, "the data for '%s' has the shape %s, but the input has %s", printable(ctx, name),
             dims_text(ctx, tensor->shape), dims_text(ctx, port->shape));
    return converted_for_port(ctx, port, name, *tensor);
}

static double largest_magnitude(Tensor tensor)
{
    double largest = 0;
    for (int64_t i = 0; i < dims_product(tensor.shape); i++) {
        double x = scalar_to_double(tensor.dtype, scalar_load(tensor.dtype, tensor.data, i));
        largest = isfinite(x) ? fmax(largest, fabs(x)) : largest;
    }
    return largest;
}

/* In a quantized model, one rounding that falls the other way moves a result by some steps. */
Tolerance tolerance_for(const Arguments *arguments, Precision precision, Tensor expected)
{
    static const double SHARE_OF_LARGEST[] = {
        [PRECISION_FULL] = 1e-4, [PRECISION_HALF] = 1e-2, [PRECISION_QUANTIZED] = 3e-2};
    static const double RELATIVE = 1e-3, LEAST = 1e-6, STEPS = 3;
    Tolerance tolerance = {0};
    if (dtype_is(expected.dtype, KIND_FLOAT))
        tolerance = (Tolerance){
            RELATIVE, fmax(LEAST, SHARE_OF_LARGEST[precision] * largest_magnitude(expected))};
    else if (precision == PRECISION_QUANTIZED &&
             (expected.dtype == DT_I8 || expected.dtype == DT_U8))
        tolerance.absolute = STEPS;
    return (Tolerance){arguments->rtol ? *arguments->rtol : tolerance.relative,
                       arguments->atol ? *arguments->atol : tolerance.absolute};
}
