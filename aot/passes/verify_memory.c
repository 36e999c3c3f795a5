/* Checks the memory plan by another route than the one that made it: it plays the program, and
 * keeps track of which buffers still hold what was written to them. */
#include "aot/passes/passes.h"

typedef struct Memory {
    const Program *program;
    Buffers intact;
} Memory;

static bool overlap(const Buffer *a, const Buffer *b)
{
    return a != b && a->is_in_workspace && b->is_in_workspace && buffer_bytes(a) &&
           buffer_bytes(b) && a->offset < b->offset + buffer_bytes(b) &&
           b->offset < a->offset + buffer_bytes(a);
}

static bool is_intact(const Memory *memory, const Buffer *buffer)
{
    EACH (const Buffer, other, memory->intact)
        if (other == buffer)
            return true;
    return false;
}

static void read_buffer(const Memory *memory, const Buffer *buffer)
{
    if (buffer && buffer->is_in_workspace && buffer_bytes(buffer))
        ENSURE(is_intact(memory, buffer));
}

static void write_buffer(Memory *memory, Buffer *buffer)
{
    if (!buffer->is_in_workspace)
        return;
    const Program *program = memory->program;
    ENSURE(buffer->offset % dtype_storage_bytes(buffer->dtype) == 0);
    ENSURE(buffer->offset + buffer_bytes(buffer) + program->realignment <=
           program->workspace_bytes);
    int kept = 0;
    EACH (Buffer, other, memory->intact)
        if (other != buffer && !overlap(buffer, other))
            memory->intact.items[kept++] = other;
    memory->intact.count = kept;
    PUSH(program->ctx, memory->intact, buffer);
}

static void play_kernel(Memory *memory, const Kernel *kernel)
{
    EACH (const Argument, argument, kernel->arguments)
        if (!argument->parameter->is_written)
            read_buffer(memory, argument->buffer);
    EACH (const Argument, result, kernel->arguments) {
        if (!result->parameter->is_written)
            continue;
        EACH (const Argument, other, kernel->arguments)
            ENSURE(!overlap(result->buffer, other->buffer) ||
                   (other->parameter->merged_into == result->parameter &&
                    other->buffer->offset == result->buffer->offset));
        write_buffer(memory, result->buffer);
    }
}

static void play(Memory *memory, const Steps *steps);

static void play_if(Memory *memory, const Step *step)
{
    Memory other = {.program = memory->program};
    EACH (Buffer, buffer, memory->intact)
        PUSH(memory->program->ctx, other.intact, buffer);
    play(memory, &step->body);
    play(&other, &step->otherwise);
    int kept = 0;
    EACH (Buffer, buffer, memory->intact)
        if (is_intact(&other, buffer))
            memory->intact.items[kept++] = buffer;
    memory->intact.count = kept;
}

/* The second trip shows what the first one destroyed. */
static void play_loop(Memory *memory, const Step *step)
{
    write_buffer(memory, step->counter);
    for (int trip = 0; trip < 2; trip++) {
        play(memory, &step->body);
        read_buffer(memory, step->counter);
        read_buffer(memory, step->limit);
        read_buffer(memory, step->condition);
    }
}

static void play(Memory *memory, const Steps *steps)
{
    EACH (const Step, step, *steps) {
        read_buffer(memory, step->condition);
        read_buffer(memory, step->from);
        switch (step->kind) {
        case STEP_CALL: play_kernel(memory, step->kernel); break;
        case STEP_IF: play_if(memory, step); break;
        case STEP_LOOP: play_loop(memory, step); break;
        case STEP_COPY:
            ENSURE(!overlap(step->from, step->to));
            write_buffer(memory, step->to);
            break;
        }
    }
}

void verify_memory(const Program *program)
{
    Memory memory = {.program = program};
    EACH (Buffer, input, program->inputs)
        write_buffer(&memory, input);
    play(&memory, &program->steps);
    EACH (const Buffer, output, program->outputs)
        read_buffer(&memory, output);
}
