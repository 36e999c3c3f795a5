#include "targets/target.h"

/* Laid out for AVX2. Narrower vectors take a tile in several passes over the same weights. */
const Target GENERIC_TARGET = {
    .name = "generic",
    .summary = "any C99 compiler; vector code for x86 and Arm application processors",
    .lanes = 8,
    .registers = 16,
    .alignment = 64,
    .cache_bytes = 192 << 10,
};
