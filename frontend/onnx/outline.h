/* What a file says of itself. It needs no import, so a model that will not compile has one too. */
#ifndef FRONTEND_ONNX_OUTLINE_H
#define FRONTEND_ONNX_OUTLINE_H

#include "aot/base/list.h"

typedef struct DeclaredPort {
    const char *name;
    const char *type;       /* "float32[batch,3,?,?]" */
    const char *shape_flag; /* the --shape that fixes it; NULL if nothing is open */
} DeclaredPort;

typedef LIST(DeclaredPort *) DeclaredPorts;

typedef struct OperatorUse {
    const char *name;
    const char *obstacle; /* NULL if it can be imported */
    const char *first;    /* the name of its first node */
    int count;
} OperatorUse;

typedef LIST(OperatorUse *) OperatorUses;

typedef struct Outline {
    DeclaredPorts inputs, outputs; /* without the initializers */
    OperatorUses operators;
    StringList tensors; /* those that the main graph's nodes make, in the file's order */
    StringList files;   /* the model, and its external data */
} Outline;

Outline outline_onnx(Context *ctx, const char *path);

#endif
