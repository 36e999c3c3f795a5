#include "targets/target.h"

static const TileSet INT8_TILES = {
    .rows = {"wide_dot_4x16", 4, 16, .run = 4, .depth_unit = 4, "widen_row",
             .takes_even_first = true},
    .row = {"wide_dot_1x16", 1, 16, .run = 4, .depth_unit = 4, "widen_row",
            .takes_even_first = true},
    .depthwise = DEPTHWISE_TILE("depthwise_row", 0),
    .copy = "memcpy",
    .fill = "memset",
    .requantize = "requantize_rows",
};

/* Laid out for AVX2. Narrower vectors take a tile in several passes over the same weights. */
const Target GENERIC_TARGET = {
    .name = "generic",
    .summary = "any C99 compiler; vector code for x86 and Arm application processors",
    .lanes = 8,
    .registers = 16,
    .alignment = 64,
    .cache_bytes = 96 << 10,
    .int8_tiles = &INT8_TILES,
};
