/* Convolution a few pixels at a time, in order, with no padded copy of the input. Each pixel's
 * window is gathered into a small patch, unless a tile can read it where it lies. The tiles are
 * runtime pieces, as in runtime_crt/tiles_int8.h. */
#ifndef AOT_IR_OPS_PATCH_CONV_H
#define AOT_IR_OPS_PATCH_CONV_H

#include "aot/ir/ops/window.h"

typedef struct PatchConvAttrs {
    ConvAttrs conv; /* a depthwise window has at most two axes */
    bool is_depthwise;
    bool is_short;         /* every panel is, and stays so when the model is retrained */
    int64_t filters;       /* in each group; a depthwise convolution counts as one group */
    int64_t height, width; /* of the tile; there are at least `height` pixels */
    /* The target's runtime pieces. If `widen` is set, it makes each of the tile's rows. */
    const char *tile, *widen, *copy, *fill, *requantize;
} PatchConvAttrs;

enum {
    PATCH_CONV_X,
    PATCH_CONV_WEIGHTS, /* [groups, panels, padded depth * width], in the tile's own order */
    PATCH_CONV_PADDING, /* the byte that a tap outside the input is filled with */
    /* The rest are a requantize's. The first three are [groups, panels, width], or [width] if
     * all filters share them. */
    PATCH_CONV_BIAS,
    PATCH_CONV_MULTIPLIER,
    PATCH_CONV_SHIFT,
    PATCH_CONV_ZERO_POINT,
    PATCH_CONV_LOW,
    PATCH_CONV_HIGH,
    PATCH_CONV_IS_SHORT, /* [groups, panels]: whether a panel's factors pass factor_is_short() */
    PATCH_CONV_INPUT_COUNT
};

/* Takes the first three inputs, and gives the sums: int32 for int8 data, and otherwise float32. */
Value *op_patch_conv(Graph *g, Value *const *inputs, PatchConvAttrs attrs);
/* Takes them all, and gives int8. */
Value *op_requantized_patch_conv(Graph *g, Value *const *inputs, PatchConvAttrs attrs);

#endif
