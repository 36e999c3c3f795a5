/* ONNX files as protobuf messages, and their tensors as plain data. */
#ifndef FRONTEND_ONNX_READER_H
#define FRONTEND_ONNX_READER_H

#include "aot/base/files.h"
#include "aot/base/map.h"
#include "frontend/onnx/tensor_file.h"
#include "onnx.pb-c.h"

/* The files of one model. */
typedef struct Reader {
    Context *ctx;
    const char *path;
    StringList files_read;
    Map side_files; /* Bytes, by location */
} Reader;

const Onnx__Model *read_model(Context *ctx, Bytes file);
/* NULL if the bytes are no such message. */
void *unpack_message(Context *ctx, const ProtobufCMessageDescriptor *descriptor, Bytes bytes);

/* Fails for a type that aotc does not take. */
DType dtype_from_onnx(Context *ctx, int64_t data_type);
Dims dims_from_onnx(Context *ctx, const int64_t *dims, size_t count);
Tensor decode_tensor(Reader *reader, const Onnx__Tensor *proto);
Tensor decode_sparse_tensor(Reader *reader, const Onnx__SparseTensor *proto);

#endif
