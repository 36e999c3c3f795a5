/* The file that --weights binary writes: a header of eight little-endian 64-bit words, then the
 * weights as the generated code's structure lays them out. */
#ifndef RUNTIME_CRT_WEIGHTS_FILE_H
#define RUNTIME_CRT_WEIGHTS_FILE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// piece: weights_checksum weights_file_is_sound WEIGHTS_HEADER_BYTES
/* The header's words: "aotc.wts", the format, the layout's digest, the size and the checksum of
 * what follows, and three zeros. */
#define WEIGHTS_MAGIC UINT64_C(0x7374772e63746f61)
enum { WEIGHTS_FORMAT = 1, WEIGHTS_HEADER_BYTES = 64 };

/* Goes on from `sum` over whole 64-bit words. Each step is one to one, so that a change in any one
 * word changes the result. */
static inline uint64_t weights_checksum(uint64_t sum, const unsigned char *bytes, size_t size)
{
    for (size_t at = 0; at + 8 <= size; at += 8) {
        uint64_t next;
        memcpy(&next, &bytes[at], 8);
        sum = (sum ^ next) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return sum;
}

/* A mapping or a flash partition may be longer than the file. */
static inline int weights_file_is_sound(const void *file, size_t size, uint64_t layout,
                                        size_t bytes)
{
    if (!file || (uintptr_t)file % 8 != 0 || size < WEIGHTS_HEADER_BYTES + bytes)
        return 0;
    const uint64_t sum =
        weights_checksum(layout, (const unsigned char *)file + WEIGHTS_HEADER_BYTES, bytes);
    const uint64_t header[8] = {WEIGHTS_MAGIC, WEIGHTS_FORMAT, layout, bytes, sum, 0, 0, 0};
    int difference = 0;
    for (int i = 0; i < WEIGHTS_HEADER_BYTES; i++)
        difference |= ((const unsigned char *)file)[i] ^ ((const unsigned char *)header)[i];
    return difference == 0;
}

// end of pieces

#endif
