/* The C compiler and the emulator of a target. */
#ifndef AOT_CLI_TOOLCHAIN_H
#define AOT_CLI_TOOLCHAIN_H

#include "aot/cli/cli.h"

/* Builds the probe with these further words for the compiler, and runs it in the folder. */
void build_and_run(const Arguments *arguments, const char *folder, const StringList *words);
/* "the host, built by cc -O2" */
const char *toolchain_text(const Arguments *arguments);

#endif
