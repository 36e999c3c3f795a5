/* QEMU's "virt" machine has only RAM, of which the first part stands for flash. */
MEMORY {
    ROM (rx) : ORIGIN = 0x80000000, LENGTH = 16M
    RAM (rw) : ORIGIN = 0x81000000, LENGTH = 16M
}

INCLUDE sections.ld
