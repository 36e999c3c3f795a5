#include "targets/target.h"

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
    .board =
        BOARD("-mcpu=cortex-m0", "-DBOARD_MICROBIT",
              "microbit -global nrf51-soc.sram-size=4194304 -global nrf51-soc.flash-size=4194304"),
};

const Target CORTEX_M3_TARGET = {
    .name = "cortex-m3",
    .summary = "Cortex-M3: Thumb-2",
    .lanes = 1,
    .alignment = 4,
    .board = BOARD("-mcpu=cortex-m3", "-DBOARD_MPS2", "mps2-an385"),
};

const Target CORTEX_M4_TARGET = {
    .name = "cortex-m4",
    .summary = "Cortex-M4: DSP extension and FPU",
    .lanes = 1,
    .alignment = 4,
    .has_fpu = true,
    .board =
        BOARD("-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard", "-DBOARD_MPS2", "mps2-an386"),
};

const Target CORTEX_M7_TARGET = {
    .name = "cortex-m7",
    .summary = "Cortex-M7: DSP extension and FPU",
    .lanes = 1,
    .alignment = 4,
    .has_fpu = true,
    .board = BOARD("-mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=hard", "-DBOARD_MPS2", "mps2-an500"),
};

const Target CORTEX_M33_TARGET = {
    .name = "cortex-m33",
    .summary = "Cortex-M33: DSP extension and FPU",
    .lanes = 1,
    .alignment = 4,
    .has_fpu = true,
    .board =
        BOARD("-mcpu=cortex-m33 -mfpu=fpv5-sp-d16 -mfloat-abi=hard", "-DBOARD_AN505", "mps2-an505"),
};

const Target CORTEX_M55_TARGET = {
    .name = "cortex-m55",
    .summary = "Cortex-M55 and M85: Helium",
    .lanes = 1,
    .alignment = 4,
    .has_fpu = true,
    .board = BOARD("-mcpu=cortex-m55 -mfloat-abi=hard", "-DBOARD_AN547", "mps3-an547"),
};
