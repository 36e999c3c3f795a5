/* What the passes need to know about a processor. Each family of targets has a folder here. */
#ifndef TARGETS_TARGET_H
#define TARGETS_TARGET_H

#include <stdint.h>

#include "targets/tiles.h"

/* How to build firmware for a target, and run it on the board in its folder. */
typedef struct Board {
    const char *folder;
    const char *compiler, *flags; /* what any firmware for this processor needs */
    const char *board_flags;      /* what the board's start-up code and linker script need */
    const char *emulator;
} Board;

typedef struct Target {
    const char *name;
    const char *summary;
    int lanes;           /* the floats in a vector that loops are laid out for; 1 if it has none */
    int registers;       /* the vector registers that a tile may count on */
    int alignment;       /* of buffers, in bytes */
    int64_t cache_bytes; /* how much a kernel can read again and again at little cost */
    const TileSet *int8_tiles;
    const TileSet *float_tiles; /* for an FPU without vectors, or NULL */
    Board board;                /* all NULL if the target's code runs on the host */
} Target;

/* NULL past the last. The first is the default. */
const Target *target_at(int index);
/* NULL if there is none of that name. */
const Target *target_named(const char *name);

#endif
