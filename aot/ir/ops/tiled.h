/* Convolution and matmul on register tiles: runtime_crt/tiles.h does the arithmetic, and these
 * ops write the loops around it. The tile pass puts them in place of the plain ops. */
#ifndef AOT_IR_OPS_TILED_H
#define AOT_IR_OPS_TILED_H

#include "aot/ir/ops/window.h"

typedef struct Tile {
    int64_t height, width;
    int64_t panels_in_cache; /* how many panels of weights to apply to each row in turn */
} Tile;

/* [batch..., M, K] by weights packed as [batch..., panels, K, width], for `columns` columns. */
Value *op_tiled_matmul(Graph *g, Value *x, Value *packed, int64_t columns, Tile tile);

/* The window has no padding, and at most two axes that a tile has to step along. The weights are
 * packed as [groups, panels, taps and channels, width], for `columns` filters in each group. A
 * depthwise convolution counts as one group, and its input's channels fill whole panels. */
Value *op_tiled_conv(Graph *g, Value *x, Value *packed, const Window *window, int64_t columns,
                     bool is_depthwise, Tile tile);
/* How many pixels in turn a tile can take as its rows. */
int64_t tiled_conv_rows(const Window *window, Dims output);
bool tiled_conv_can_step(const Window *window, Dims input, int64_t depth, bool is_depthwise);

/* For a few filters, packed as [1, filters, taps and channels / width, width]. The window has no
 * dilation and one or two axes, and each of its rows is a whole number of widths long. */
Value *op_dot_conv(Graph *g, Value *x, Value *packed, const Window *window, Tile tile);

/* On what winograd.h has transformed: the input, and weights packed as [panels, points and taps and
 * channels, width]. The result has `rows` rows. The window is the plain convolution's. */
Value *op_winograd_conv(Graph *g, Value *x, Value *packed, const Window *window, int64_t rows,
                        int64_t columns, Tile tile);

#endif
