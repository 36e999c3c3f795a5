#include "targets/target.h"

static const TileSet THUMB1_TILES = {
    .row = {"thumb1_dot_1x4", 1, 4, .run = 2, .depth_unit = 2},
    .depthwise = DEPTHWISE_TILE("byte_depthwise", 4),
    PLAIN_PIECES,
};

static const TileSet THUMB2_TILES = {
    .rows = {"byte_dot_3x2", 3, 2, .run = 1, .depth_unit = 1},
    .row = {"byte_dot_1x4", 1, 4, .run = 4, .depth_unit = 4},
    .depthwise = DEPTHWISE_TILE("byte_depthwise", 4),
    PLAIN_PIECES,
};

static const TileSet DSP_TILES = {
    .rows = {"dsp_dot_3x2", 3, 2, .run = 1, .depth_unit = 4, "dsp_widen", .takes_even_first = true},
    .row = {"dsp_dot_1x4", 1, 4, .run = 4, .depth_unit = 8},
    .depthwise = DEPTHWISE_TILE("dsp_depthwise", 4),
    PLAIN_PIECES,
};

static const TileSet HELIUM_TILES = {
    .row = {"helium_dot_1x4", 1, 4, .run = 16, .depth_unit = 16},
    .depthwise = DEPTHWISE_TILE("helium_depthwise", 8),
    .copy = "helium_copy",
    .fill = "helium_fill",
    .requantize = "helium_requantize",
};

static const TileSet FPU_TILES = {
    .rows = {"float_dot_4x4", 4, 4, .run = 1, .depth_unit = 1},
    .row = {"float_dot_1x8", 1, 8, .run = 1, .depth_unit = 1},
    .depthwise = DEPTHWISE_TILE("float_depthwise", 8),
    PLAIN_PIECES,
};

#define COUNTER(address, mhz) "-DCOUNTER=" #address " -DCOUNTER_MHZ=" #mhz
#define MEMORY(rom, ram, size) \
    " -Wl,--defsym=rom_start=" #rom ",--defsym=ram_start=" #ram ",--defsym=memory_size=" #size
#define MPS2 COUNTER(0x40028018, 25) MEMORY(0, 0x20000000, 4M)

/* An instruction lasts 2^8 ns, which is over two ticks of any board's timer, so counts are exact.
 */
#define BOARD(cpu_flags, board_flags, machine)                              \
    {                                                                       \
        "cortex-m", "arm-none-eabi-gcc", "-mthumb " cpu_flags, board_flags, \
            "qemu-system-arm -icount shift=8,sleep=off -M " machine         \
    }

const Target CORTEX_M0_TARGET = {
    .name = "cortex-m0",
    .summary = "Cortex-M0, M0+ and M23: Thumb-1",
    .lanes = 1,
    .alignment = 4,
    .int8_tiles = &THUMB1_TILES,
    .board =
        BOARD("-mcpu=cortex-m0", COUNTER(0x40008540, 16) MEMORY(0, 0x20000000, 4M),
              "microbit -global nrf51-soc.sram-size=4194304 -global nrf51-soc.flash-size=4194304"),
};

const Target CORTEX_M3_TARGET = {
    .name = "cortex-m3",
    .summary = "Cortex-M3: Thumb-2",
    .lanes = 1,
    .alignment = 4,
    .int8_tiles = &THUMB2_TILES,
    .board = BOARD("-mcpu=cortex-m3", MPS2, "mps2-an385"),
};

const Target CORTEX_M4_TARGET = {
    .name = "cortex-m4",
    .summary = "Cortex-M4: DSP extension and FPU",
    .lanes = 1,
    .alignment = 4,
    .int8_tiles = &DSP_TILES,
    .float_tiles = &FPU_TILES,
    .board = BOARD("-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard", MPS2, "mps2-an386"),
};

const Target CORTEX_M7_TARGET = {
    .name = "cortex-m7",
    .summary = "Cortex-M7: DSP extension and FPU",
    .lanes = 1,
    .alignment = 4,
    .int8_tiles = &DSP_TILES,
    .float_tiles = &FPU_TILES,
    .board = BOARD("-mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=hard", MPS2, "mps2-an500"),
};

const Target CORTEX_M33_TARGET = {
    .name = "cortex-m33",
    .summary = "Cortex-M33: DSP extension and FPU",
    .lanes = 1,
    .alignment = 4,
    .int8_tiles = &DSP_TILES,
    .float_tiles = &FPU_TILES,
    .board = BOARD("-mcpu=cortex-m33 -mfpu=fpv5-sp-d16 -mfloat-abi=hard",
                   COUNTER(0x50302018, 20) MEMORY(0x10000000, 0x38000000, 4M), "mps2-an505"),
};

const Target CORTEX_M55_TARGET = {
    .name = "cortex-m55",
    .summary = "Cortex-M55 and M85: Helium",
    .lanes = 1,
    .alignment = 4,
    .int8_tiles = &HELIUM_TILES,
    .float_tiles = &FPU_TILES,
    .board = BOARD("-mcpu=cortex-m55 -mfloat-abi=hard",
                   COUNTER(0x49302018, 20) MEMORY(0, 0x20000000, 512K), "mps3-an547"),
};
