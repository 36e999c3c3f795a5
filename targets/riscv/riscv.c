#include "targets/target.h"

static const TileSet INT8_TILES = {
    .rows = {"byte_dot_4x4", 4, 4, .run = 1, .depth_unit = 1},
    .row = {"byte_dot_1x8", 1, 8, .run = 2, .depth_unit = 2},
    .depthwise = DEPTHWISE_TILE("byte_depthwise", 4),
    PLAIN_PIECES,
};

const Target RV32IMC_TARGET = {
    .name = "rv32imc",
    .summary = "32-bit RISC-V with multiplication",
    .lanes = 1,
    .alignment = 4,
    .int8_tiles = &INT8_TILES,
    .board = {"riscv", "riscv64-unknown-elf-gcc",
              "-march=rv32imc -mabi=ilp32 --specs=picolibc.specs --picolibc-buildtype=release", "",
              "qemu-system-riscv32 -icount shift=0,sleep=off -M virt -bios none"},
};
