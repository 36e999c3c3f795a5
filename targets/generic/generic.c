#include "targets/target.h"

static const TileSet INT8_TILES = {
    .is_by_blocks = true,
    .rows = {"dot_block", 24, 32, .run = 4, .depth_unit = 4, "dot_operands"},
    .depthwise = {"depthwise_block", 24, 32, .run = 1, .depth_unit = 2, "depthwise_operands"},
    .requantize = "requantize_block",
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
