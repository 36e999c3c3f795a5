/* What the simplify pass shares with the integer pass. */
#ifndef AOT_PASSES_SIMPLIFY_H
#define AOT_PASSES_SIMPLIFY_H

#include "aot/ir/ops/window.h"

/* Adds a pad node's amounts, transposed by `axes`, to the window's own. Returns false, and changes
 * nothing, if it pads the batch or the channels. */
bool absorb_pad(Window *window, const Node *pad, Dims axes);

#endif
