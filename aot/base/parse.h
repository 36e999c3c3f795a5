/* Numbers as people type them. Each function takes the whole text, or returns false. */
#ifndef AOT_BASE_PARSE_H
#define AOT_BASE_PARSE_H

#include <stdint.h>

#include "aot/base/list.h"

bool parse_int64(const char *text, int64_t *value);
bool parse_uint64(const char *text, uint64_t *value);
bool parse_double(const char *text, double *value);
/* "65536", or with a unit as in a linker script: "64K", "2M". */
bool parse_bytes(const char *text, int64_t *value);

/* The items of "1,2", "[1, 2]" or "(1, 2,)", parted by any of `separators` or by white space. An
 * item that is missing, as in "1,,2", comes back empty. */
StringList split_list(Context *ctx, const char *text, const char *separators);

#endif
