/* Each target's description gives the addresses. */
MEMORY {
    ROM (rx) : ORIGIN = rom_start, LENGTH = memory_size
    RAM (rw) : ORIGIN = ram_start, LENGTH = memory_size
}

INCLUDE sections.ld
