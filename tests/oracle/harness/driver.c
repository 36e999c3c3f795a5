/* Runs a generated model twice, in memory that is laid out to expose its mistakes.
 *
 * Each buffer takes four arguments: ROLE BYTES ALIGNMENT OFFSET. The role is w (the workspace,
 * which comes first), i (input) or o (output). The offset is into the workspace, or -1.
 * Standard input holds the inputs. Each run writes its int32_t status, then its outputs.
 * HOSTILE_RUNS in the environment asks for that many more runs, on spoiled inputs and in silence.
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

static void inspect(Buffer *buffer, const unsigned char *data, FILE *results)
{
    if (buffer->role == 'o' && results)
        require(fwrite(data, 1, buffer->bytes, results) == buffer->bytes, "cannot write");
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

static void run(Buffer *buffers, size_t count, int second_run, FILE *results)
{
    void **data = allocate(count * sizeof *data);
    data[0] = NULL;
    for (size_t i = 0; i < count; i++)
        data[i] = place(&buffers[i], data[0], second_run);
    require(glue_matches_manifest(data[0]), "the header and the manifest disagree");

    int32_t status = glue_run(data);
    require(!results || fwrite(&status, sizeof status, 1, results) == 1, "cannot write");
    for (size_t i = 0; i < count; i++)
        inspect(&buffers[i], data[i], results);
    for (size_t i = 0; i < count; i++)
        free(buffers[i].block);
    free(data);
}

static uint64_t next_random(void)
{
    static uint64_t state = 0x9E3779B97F4A7C15u;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

/* The bits of an element that is awkward as an integer or as a float. */
static uint64_t awkward_bits(size_t bytes)
{
    const uint64_t top = (uint64_t)1 << (8 * bytes - 1), any = next_random();
    const uint64_t infinity = bytes == 8   ? (uint64_t)0x7FF << 52
                              : bytes == 4 ? 0x7F800000u
                                           : 0x7C00u;
    const uint64_t choices[] = {0,        1,           UINT64_MAX,     top,
                                top - 1,  infinity,    infinity | top, infinity - 1,
                                any % 80, 0 - any % 9, any << 32,      any};
    return choices[next_random() % (sizeof choices / sizeof *choices)];
}

/* Most runs spoil little, since the first check that fails hides all that follows it. */
static void run_spoiled(const Buffer *buffers, size_t count)
{
    Buffer *copies = memcpy(allocate(count * sizeof *copies), buffers, count * sizeof *copies);
    for (Buffer *b = copies; b < copies + count; b++) {
        b->content = memcpy(allocate(b->bytes), b->content, b->bytes);
        size_t elements = b->role == 'i' ? b->bytes / b->alignment : 0;
        uint64_t bits = elements ? awkward_bits(b->alignment) : 0, plan = next_random() % 6;
        enum { LEAVE, ONE, SOME, ALL_ALIKE, ALL };
        for (size_t i = 0; i < elements && plan != LEAVE && plan <= ALL; i++) {
            if (plan == ALL || plan == SOME)
                bits = awkward_bits(b->alignment);
            if (plan >= ALL_ALIKE || next_random() % (plan == ONE ? elements : 4) == 0)
                memcpy(b->content + i * b->alignment, &bits, b->alignment);
        }
    }
    run(copies, count, 0, NULL);
    for (size_t i = 0; i < count; i++)
        free(copies[i].content);
    free(copies);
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
    run(buffers, count, 0, stdout);
    run(buffers, count, 1, stdout);
    const char *hostile_runs = getenv("HOSTILE_RUNS");
    for (long left = hostile_runs ? strtol(hostile_runs, NULL, 10) : 0; left > 0; left--)
        run_spoiled(buffers, count);
    for (size_t i = 0; i < count; i++)
        free(buffers[i].content);
    free(buffers);
    return 0;
}
