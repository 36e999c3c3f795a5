#include "targets/target.h"

const Target RV32IMC_TARGET = {
    .name = "rv32imc",
    .summary = "32-bit RISC-V with multiplication",
    .lanes = 1,
    .alignment = 4,
    .board = {"riscv", "riscv64-unknown-elf-gcc",
              "-march=rv32imc -mabi=ilp32 --specs=picolibc.specs", "",
              "qemu-system-riscv32 -icount shift=0,sleep=off -M virt -bios none"},
};
