/* Mutations that keep a protobuf message well formed. A changed byte mostly breaks a length, and
 * never gets past the reader. */
#ifndef TESTS_FUZZ_MUTATOR_H
#define TESTS_FUZZ_MUTATOR_H

#include "frontend/onnx/reader.h"

/* Changes a field in place, or now and then the bytes. Gives the new size. */
size_t mutate_message(const ProtobufCMessageDescriptor *type, uint8_t *data, size_t size,
                      size_t room, unsigned seed);
/* Writes the message to `out` with a part of the donor in it. Gives its size, or 0. */
size_t cross_messages(const ProtobufCMessageDescriptor *type, Bytes message, Bytes donor,
                      uint8_t *out, size_t room, unsigned seed);

#endif
