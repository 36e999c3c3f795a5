/* Gives each buffer in the workspace an offset. The largest are placed first, each at the lowest
 * offset that is free for its whole life. */
#include <stdlib.h>

#include "aot/base/numbers.h"
#include "aot/passes/lifetimes.h"
#include "aot/passes/passes.h"

/* What the workspace's type guarantees. */
enum { WORKSPACE_ALIGNMENT = 8 };
/* Below this, aligning to cache lines costs more room than it saves time. */
enum { SMALLEST_REALIGNED = 4096 };

/* A buffer, and those that are computed in its place. */
typedef struct Slot {
    Buffer *buffer;
    int first_step, last_step;
    int64_t bytes;
    int order;
    struct Slot *next_higher;
} Slot;

static int by_size(const void *a, const void *b)
{
    const Slot *x = a, *y = b;
    return x->bytes != y->bytes ? (x->bytes > y->bytes ? -1 : 1) : x->order - y->order;
}

static int by_first_step(const void *a, const void *b)
{
    return (*(Buffer *const *)a)->first_step - (*(Buffer *const *)b)->first_step;
}

/* A buffer's offset stands in for its slot's number until the slots are placed. */
static int make_slots(const Buffers *buffers, Slot *slots)
{
    int count = 0;
    EACH (Buffer, buffer, *buffers) {
        if (!buffer->overwrites) {
            buffer->offset = count;
            slots[count] = (Slot){
                buffer, buffer->first_step, buffer->last_step, buffer_bytes(buffer), count, NULL};
            count++;
        }
    }
    return count;
}

static int64_t place(Slot *slot, Slot **lowest, int alignment)
{
    const Buffer *buffer = slot->buffer;
    int64_t step = slot->bytes >= alignment ? alignment : dtype_storage_bytes(buffer->dtype);
    int64_t offset = 0;
    for (const Slot *other = *lowest; other; other = other->next_higher) {
        if (other->last_step < slot->first_step || other->first_step > slot->last_step)
            continue;
        if (offset + slot->bytes <= other->buffer->offset)
            break;
        offset = max64(offset, round_up(other->buffer->offset + other->bytes, step));
    }
    slot->buffer->offset = offset;
    while (*lowest && (*lowest)->buffer->offset < offset)
        lowest = &(*lowest)->next_higher;
    slot->next_higher = *lowest;
    *lowest = slot;
    return offset + slot->bytes;
}

static int64_t place_all(Context *ctx, Buffers buffers, int alignment)
{
    if (!buffers.count)
        return 0;
    Slot *slots = NEW_ARRAY(ctx, Slot, buffers.count), *lowest = NULL;
    int count = make_slots(&buffers, slots);
    /* In order of birth, a buffer comes after the one that it overwrites. */
    qsort(buffers.items, (size_t)buffers.count, sizeof(Buffer *), by_first_step);
    EACH (Buffer, buffer, buffers) {
        if (buffer->overwrites) {
            buffer->offset = buffer->overwrites->offset;
            slots[buffer->offset].last_step = buffer->last_step;
        }
    }
    qsort(slots, (size_t)count, sizeof(Slot), by_size);
    int64_t end = 0;
    for (int i = 0; i < count; i++)
        end = max64(end, place(&slots[i], &lowest, alignment));
    EACH (Buffer, buffer, buffers)
        if (buffer->overwrites)
            buffer->offset = buffer->overwrites->offset;
    return end;
}

void plan_memory(Program *program, const Options *options)
{
    find_lifetimes(program);
    EACH (Buffer, buffer, program->work)
        buffer->is_in_workspace = buffer->first_step > 0;
    EACH (Buffer, buffer, program->inputs)
        buffer->is_in_workspace = options->io == IO_WORKSPACE;
    EACH (Buffer, buffer, program->outputs)
        buffer->is_in_workspace = options->io == IO_WORKSPACE;
    compute_in_place(program);

    int alignment = (int)max64(options->target->alignment, WORKSPACE_ALIGNMENT);
    int64_t bytes = place_all(program->ctx, workspace_buffers(program), alignment);
    /* Ports in the workspace are at fixed offsets, so then it is used as it lies. */
    if (alignment > WORKSPACE_ALIGNMENT && options->io == IO_POINTERS &&
        bytes >= SMALLEST_REALIGNED)
        program->realignment = alignment;
    program->workspace_bytes =
        round_up(max64(bytes + program->realignment, 1), WORKSPACE_ALIGNMENT);
}
