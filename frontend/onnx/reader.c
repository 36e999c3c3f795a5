/* A model's file, or what it is instead. */
#include "frontend/onnx/reader.h"

#include <inttypes.h>

#include "aot/base/sha256.h"
#include "aot/base/text.h"
#include "frontend/onnx/file_kind.h"

enum { NEWEST_IR_VERSION = 14 };

/* Writers put the IR version first. It is field 1, and a byte long. Other formats may open with an
 * 8 too, but as part of a length, which zeros follow. */
static bool opens_as_model(Bytes start)
{
    return start.size && start.data[0] == 0x08 && (start.size < 3 || start.data[2]);
}

static const Onnx__Model *unpack_model(Context *ctx, Bytes file)
{
    const Onnx__Model *model = unpack_message(ctx, &onnx__model__descriptor, file);
    if (model && model->graph)
        return model;
    if (!opens_as_model(file))
        refuse(ctx, "the file is not an ONNX model");
    refuse(ctx, "the file is truncated or damaged%s; export or download the model again",
           model ? ", or is a tensor or a TensorFlow model, for it has no graph" : "");
}

const Onnx__Model *read_model(Reader *reader, char *sha256)
{
    Context *ctx = reader->ctx;
    const char *where = ctx->where;
    ctx->where = NULL; /* an error in reading names the file itself */
    Bytes start = file_read_start(ctx, reader->path, FILE_KIND_BYTES);
    ctx->where = where;
    if (!opens_as_model(start))
        refuse_known_kind(ctx, start, "export the model to ONNX");
    Bytes file = read_message_file(ctx, reader->path);
    PUSH(ctx, reader->files_read, reader->path);
    const Onnx__Model *model = unpack_model(ctx, file);
    list_side_files(reader, &model->base);
    if (sha256)
        sha256_hex(file.data, file.size, sha256);
    deallocate(ctx, file.data, file.size);
    if (model->ir_version > NEWEST_IR_VERSION)
        note(ctx, "its IR version, %" PRId64 ", is newer than the %d that this aotc knows",
             model->ir_version, NEWEST_IR_VERSION);
    return model;
}
