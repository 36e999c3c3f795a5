/* SHA-256, as specified in FIPS 180-4. */
#ifndef AOT_BASE_SHA256_H
#define AOT_BASE_SHA256_H

#include <stddef.h>

enum { SHA256_HEX_SIZE = 65 };

/* Writes the digest as 64 lower-case hex digits and a NUL. `data` may be NULL if `size` is 0. */
void sha256_hex(const void *data, size_t size, char hex[SHA256_HEX_SIZE]);

#endif
