/* Memory that is handed out in pieces and given back all at once. */
#include "aot/base/context.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "aot/base/limits.h"
#include "aot/base/numbers.h"
#include "aot/base/system.h"

#ifdef AOTC_SANITIZE
enum { SHARES_BLOCKS = false }; /* so that the sanitizer sees overruns */
#else
enum { SHARES_BLOCKS = true };
#endif
enum { BLOCK_BYTES = 1 << 20, LARGE_BLOCK_BYTES = 16 << 20 };

struct ArenaBlock {
    struct ArenaBlock *next;
    size_t size;
    alignas(max_align_t) char bytes[];
};

static _Noreturn void refuse_memory(Context *ctx, const char *cause)
{
    snprintf(ctx->memory_error, sizeof ctx->memory_error, "%.128s%s%s",
             ctx->where ? ctx->where : "", ctx->where ? ": " : "", cause);
    ctx->is_refusal = true;
    fail_again(ctx, ctx->memory_error);
}

static char *new_block(Context *ctx, size_t bytes)
{
    int64_t limit = allowed(MEMORY_BYTES, ctx->bytes_read);
    if (bytes > (uint64_t)(limit - ctx->bytes_held)) {
        char cause[120];
        snprintf(cause, sizeof cause,
                 "it would take over %" PRId64 " MiB of memory, which is the limit for a model of "
                 "its size",
                 limit >> 20);
        refuse_memory(ctx, cause);
    }
    struct ArenaBlock *block = bytes < SIZE_MAX / 2 ? calloc(1, sizeof *block + bytes) : NULL;
    if (!block)
        refuse_memory(ctx, "out of memory");
    system_use_large_pages(block, bytes);
    ctx->bytes_held += (int64_t)bytes;
    block->size = bytes;
    block->next = ctx->blocks;
    ctx->blocks = block;
    return block->bytes;
}

static bool has_own_block(size_t bytes)
{
    return !SHARES_BLOCKS || bytes >= BLOCK_BYTES / 8;
}

void *allocate(Context *ctx, size_t bytes)
{
    if (has_own_block(bytes))
        return new_block(ctx, bytes);
    bytes = (size_t)round_up(max64((int64_t)bytes, 1), alignof(max_align_t));
    if (bytes > ctx->free_bytes) {
        size_t size = ctx->bytes_held < LARGE_BLOCK_BYTES ? BLOCK_BYTES : LARGE_BLOCK_BYTES;
        ctx->free_space = new_block(ctx, size);
        ctx->free_bytes = size;
    }
    ctx->free_space += bytes;
    ctx->free_bytes -= bytes;
    return ctx->free_space - bytes;
}

void *allocate_copy(Context *ctx, const void *data, size_t bytes)
{
    void *copy = allocate(ctx, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

void deallocate(Context *ctx, const void *memory, size_t bytes)
{
    if (!has_own_block(bytes))
        return;
    for (struct ArenaBlock **link = &ctx->blocks; *link; link = &(*link)->next) {
        struct ArenaBlock *block = *link;
        if (block->bytes == memory) {
            *link = block->next;
            ctx->bytes_held -= (int64_t)block->size;
            free(block);
            return;
        }
    }
}

void context_free(Context *ctx)
{
    while (ctx->blocks) {
        struct ArenaBlock *next = ctx->blocks->next;
        free(ctx->blocks);
        ctx->blocks = next;
    }
    ctx->free_bytes = 0;
    ctx->bytes_held = 0;
}
