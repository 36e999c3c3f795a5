/* Where a generated file goes, a part at a time: a large one is never whole in memory. */
#ifndef AOT_BASE_SINK_H
#define AOT_BASE_SINK_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Sink {
    void (*write)(struct Sink *sink, const void *bytes, size_t size);
    bool is_done; /* it wants no more, so the writer may stop */
} Sink;

/* Writes a whole file. It may be called more than once, and must not fail(). */
typedef void FileWriter(Sink *sink, const void *data);

#endif
