/* For tiles in GNU inline assembly. */
#ifndef TARGETS_CORTEX_M_ASSEMBLY_H
#define TARGETS_CORTEX_M_ASSEMBLY_H

// piece: IN_REGISTER
/* For a tile that needs certain registers, or so many that GCC may fail to find them. */
#define IN_REGISTER(name) __asm__(#name)

// end of pieces

#endif
