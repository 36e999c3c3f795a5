/* Memory that is handed out in pieces and given back all at once. */
#include "aot/base/context.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef AOTC_SANITIZE
enum { BLOCK_BYTES = 0 }; /* a block for each piece, so that the sanitizer sees overruns */
#else
enum { BLOCK_BYTES = 1 << 20 };
#endif

struct ArenaBlock {
    struct ArenaBlock *next;
    bool is_shared;
    alignas(max_align_t) char bytes[];
};

static char *new_block(Context *ctx, size_t bytes)
{
    struct ArenaBlock *block = bytes < SIZE_MAX / 2 ? calloc(1, sizeof *block + bytes) : NULL;
    if (!block)
        fail_again(ctx, "out of memory");
    block->next = ctx->blocks;
    ctx->blocks = block;
    return block->bytes;
}

void *allocate(Context *ctx, size_t bytes)
{
    if (bytes + 1 > BLOCK_BYTES / 8)
        return new_block(ctx, bytes);
    bytes = (bytes / alignof(max_align_t) + 1) * alignof(max_align_t);
    if (bytes > ctx->free_bytes) {
        ctx->free_space = new_block(ctx, BLOCK_BYTES);
        ctx->free_bytes = BLOCK_BYTES;
        ctx->blocks->is_shared = true;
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

/* Only a piece with a block of its own can go. */
void deallocate(Context *ctx, const void *memory)
{
    for (struct ArenaBlock **link = &ctx->blocks; *link; link = &(*link)->next) {
        struct ArenaBlock *block = *link;
        if (block->bytes == memory && !block->is_shared) {
            *link = block->next;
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
}
