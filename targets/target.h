/* What the passes need to know about a processor. Each target has a folder here. */
#ifndef TARGETS_TARGET_H
#define TARGETS_TARGET_H

#include <stdint.h>

typedef struct Target {
    const char *name;
    const char *summary;
    int lanes;           /* the floats in a vector that loops are laid out for; 1 if it has none */
    int registers;       /* the vector registers that a tile may count on */
    int alignment;       /* of buffers, in bytes */
    int64_t cache_bytes; /* how much a kernel can read again and again at little cost */
} Target;

/* NULL past the last. The first is the default. */
const Target *target_at(int index);
/* NULL if there is none of that name. */
const Target *target_named(const char *name);

#endif
