/* For tiles in GNU inline assembly. */
#ifndef TARGETS_CORTEX_M_ASSEMBLY_H
#define TARGETS_CORTEX_M_ASSEMBLY_H

// piece: PIN
/* A tile that takes nearly all the registers names them, or GCC may fail to find enough. */
#define PIN(name) __asm__(#name)

// end of pieces

#endif
