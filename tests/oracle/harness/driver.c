/* Runs a generated model twice, in memory that is laid out to expose its mistakes.
 *
 * Each buffer takes four arguments: ROLE BYTES ALIGNMENT OFFSET. The role is w (the workspace,
 * which comes first), i (input) or o (output). The offset is into the workspace, or -1.
 * Standard input holds the inputs. Each run writes its int32_t status, then its outputs.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "glue.h"

enum { ARGUMENTS_PER_BUFFER = 4, GUARD_BYTES = 64, GUARD = 0xA5 };

typedef struct {
    char role;
    size_t bytes;
    size_t alignment;
    long offset;
    unsigned char *content; /* an input's value, or what the last run left in the workspace */
    unsigned char *block;   /* NULL for a port inside the workspace */
    size_t margin;          /* guard bytes on each side of the data in the block */
} Buffer;

static void require(int condition, const char *complaint)
{
    if (!condition) {
        fprintf(stderr, "driver: %s\n", complaint);
        exit(EXIT_FAILURE);
    }
}

static void *allocate(size_t bytes)
{
    /* An empty tensor gets no room at all, so that the sanitizer can see stray accesses. */
    void *block = malloc(bytes); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    require(block != NULL, "out of memory");
    return block;
}

static Buffer describe(char **arguments)
{
    Buffer buffer = {0};
    buffer.role = arguments[0][0];
    buffer.bytes = strtoul(arguments[1], NULL, 10);
    buffer.alignment = strtoul(arguments[2], NULL, 10);
    buffer.offset = strtol(arguments[3], NULL, 10);
    buffer.content = allocate(buffer.bytes);
    memset(buffer.content, 0xFF, buffer.bytes); /* NaN in most float types */
    if (buffer.role == 'i')
        require(fread(buffer.content, 1, buffer.bytes, stdin) == buffer.bytes, "short input");
    return buffer;
}

/* The first run gets blocks of the exact size, for the sanitizer. The second gets guarded ones
 * with the least alignment allowed, a used workspace, and other rubbish in the outputs. */
static void *place(Buffer *buffer, unsigned char *workspace, int second_run)
{
    unsigned char *data;
    if (workspace && buffer->offset >= 0) {
        data = workspace + buffer->offset;
        if (buffer->role == 'i')
            memcpy(data, buffer->content, buffer->bytes);
        return data;
    }
    buffer->margin = second_run ? GUARD_BYTES + buffer->alignment : 0;
    buffer->block = allocate(buffer->bytes + 2 * buffer->margin);
    memset(buffer->block, GUARD, buffer->bytes + 2 * buffer->margin);
    data = buffer->block + buffer->margin;
    if (buffer->role != 'o' || !second_run)
        memcpy(data, buffer->content, buffer->bytes);
    return data;
}

static void inspect(Buffer *buffer, const unsigned char *data)
{
    if (buffer->role == 'o')
        require(fwrite(data, 1, buffer->bytes, stdout) == buffer->bytes, "cannot write");
    if (buffer->role == 'w')
        memcpy(buffer->content, data, buffer->bytes);
    if (!buffer->block)
        return;
    if (buffer->role == 'i')
        require(memcmp(data, buffer->content, buffer->bytes) == 0, "the model changed an input");
    for (size_t i = 0; i < buffer->margin; i++)
        require(buffer->block[i] == GUARD && data[buffer->bytes + i] == GUARD,
                "the model wrote outside a buffer");
}

static void run(Buffer *buffers, size_t count, int second_run)
{
    void **data = allocate(count * sizeof *data);
    data[0] = NULL;
    for (size_t i = 0; i < count; i++)
        data[i] = place(&buffers[i], data[0], second_run);
    require(glue_matches_manifest(data[0]), "the header and the manifest disagree");

    int32_t status = glue_run(data);
    require(fwrite(&status, sizeof status, 1, stdout) == 1, "cannot write");
    for (size_t i = 0; i < count; i++)
        inspect(&buffers[i], data[i]);
    for (size_t i = 0; i < count; i++)
        free(buffers[i].block);
    free(data);
}

int main(int argc, char **argv)
{
#ifdef _WIN32
    _setmode(0, _O_BINARY);
    _setmode(1, _O_BINARY);
#endif
    size_t count = (size_t)(argc - 1) / ARGUMENTS_PER_BUFFER;
    require(count > 0, "usage: driver (ROLE BYTES ALIGNMENT OFFSET)...");
    Buffer *buffers = allocate(count * sizeof *buffers);
    for (size_t i = 0; i < count; i++)
        buffers[i] = describe(&argv[1 + i * ARGUMENTS_PER_BUFFER]);
    run(buffers, count, 0);
    run(buffers, count, 1);
    for (size_t i = 0; i < count; i++)
        free(buffers[i].content);
    free(buffers);
    return 0;
}
