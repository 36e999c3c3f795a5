#include "frontend/onnx/reader.h"

#include <inttypes.h>
#include <string.h>

#include "aot/base/text.h"

enum { NEWEST_IR_VERSION = 13, DEEPEST_NESTING = 128 };

static bool read_varint(Bytes *rest, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; rest->size && shift < 64; shift += 7) {
        uint8_t byte = *rest->data++;
        rest->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* protobuf-c recurses without a bound, so the nesting is measured before it sees the bytes. */
static bool is_well_formed(Context *ctx, const ProtobufCMessageDescriptor *descriptor, Bytes rest,
                           int depth)
{
    enum { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5 };
    if (depth > DEEPEST_NESTING)
        refuse(ctx, "its messages nest more than %d deep, which is the limit", DEEPEST_NESTING);
    while (rest.size) {
        uint64_t key, size = 0;
        if (!read_varint(&rest, &key) || key >> 3 == 0 || key > UINT32_MAX)
            return false;
        unsigned wire_type = key & 7;
        if (wire_type == FIXED64 || wire_type == FIXED32)
            size = wire_type == FIXED64 ? 8 : 4;
        else if ((wire_type != VARINT && wire_type != DELIMITED) || !read_varint(&rest, &size))
            return false;
        size = wire_type == VARINT ? 0 : size;
        if (size > rest.size)
            return false;
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(descriptor, (unsigned)(key >> 3));
        Bytes content = {rest.data, (size_t)size};
        if (field && field->type == PROTOBUF_C_TYPE_STRING && memchr(content.data, 0, content.size))
            refuse(ctx, "a name in it holds a NUL byte; rename it, and export the model again");
        if (field && field->type == PROTOBUF_C_TYPE_MESSAGE &&
            !is_well_formed(ctx, field->descriptor, content, depth + 1))
            return false;
        rest = (Bytes){rest.data + size, rest.size - (size_t)size};
    }
    return true;
}

static void *arena_allocate(void *ctx, size_t size)
{
    return allocate(ctx, size);
}

static void arena_keep(void *ctx, void *memory)
{
    (void)ctx;
    (void)memory;
}

void *unpack_message(Context *ctx, const ProtobufCMessageDescriptor *descriptor, Bytes bytes)
{
    ProtobufCAllocator allocator = {arena_allocate, arena_keep, ctx};
    if (!is_well_formed(ctx, descriptor, bytes, 0))
        return NULL;
    return protobuf_c_message_unpack(descriptor, &allocator, bytes.size, bytes.data);
}

static const char *what_it_is_instead(Bytes file)
{
    static const struct {
        size_t offset;
        const char *magic, *verdict;
    } KINDS[] = {
        {0, "version https://git-lfs", "a Git LFS pointer, not the model; run 'git lfs pull'"},
        {0, "<", "an HTML or XML page, not a model; download the raw file"},
        {0, "PK\3\4", "a zip archive or a PyTorch checkpoint; unpack it, or use torch.onnx.export"},
        {0, "\x1f\x8b", "a gzip archive; unpack it first"},
        {257, "ustar", "a tar archive; unpack it first"},
        {0, "\x80", "a Python pickle or a PyTorch checkpoint; export the model to ONNX"},
        {0, "\x89HDF", "an HDF5 or Keras file; export the model to ONNX"},
        {4, "TFL3", "a TensorFlow Lite model; convert it with tf2onnx"},
        {4, "ORTM", "in ONNX Runtime's own format; use the .onnx file that it was made from"},
    };
    for (int i = 0; i < COUNT_OF(KINDS); i++) {
        size_t length = strlen(KINDS[i].magic);
        if (file.size >= KINDS[i].offset + length &&
            memcmp(file.data + KINDS[i].offset, KINDS[i].magic, length) == 0)
            return KINDS[i].verdict;
    }
    if (file.size == 0)
        return "empty; export or download the model again";
    /* A model opens with its IR version, which is field 1. */
    return file.data[0] == 0x08 ? "truncated or damaged; export or download the model again"
                                : "not an ONNX model";
}

const Onnx__Model *read_model(Context *ctx, Bytes file)
{
    const Onnx__Model *model = unpack_message(ctx, &onnx__model__descriptor, file);
    if (!model || !model->graph)
        refuse(ctx, "the file is %s", what_it_is_instead(file));
    if (model->ir_version > NEWEST_IR_VERSION)
        note(ctx, "its IR version, %" PRId64 ", is newer than the %d that this aotc knows",
             model->ir_version, NEWEST_IR_VERSION);
    return model;
}
