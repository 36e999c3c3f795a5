/* The steps of attention, which ONNX's operator and ONNX Runtime's share. */
#ifndef FRONTEND_ONNX_OPERATORS_ATTENTION_H
#define FRONTEND_ONNX_OPERATORS_ATTENTION_H

#include "frontend/onnx/operator.h"

/* Between [batch, sequence, heads * size] and [batch, heads, sequence, size]. */
Value *split_heads(Graph *g, Value *x, int64_t heads);
Value *join_heads(Graph *g, Value *x);
/* Keys or values after those of earlier calls, which may be NULL. */
Value *after_past(Graph *g, Value *past, Value *x);

/* [batch, heads, queries, keys]. Several query heads may share a head of keys. A scale of 0 stands
 * for 1 / sqrt(size). */
Value *attention_scores(Graph *g, Value *queries, Value *keys, double scale);
/* Adds a bias, which must broadcast to the scores. */
Value *biased_scores(Graph *g, Value *scores, Value *bias);
/* Puts `filler` wherever `is_seen`, which must broadcast to the scores, is false. */
Value *masked_scores(Graph *g, Value *scores, Value *is_seen, double filler);
/* Whether each key is no later than its query, which follows `past` earlier keys. */
Value *causal_mask(Graph *g, const Value *scores, int64_t past);
/* Whether each key lies within its sample's length. */
Value *length_mask(Graph *g, const Value *scores, Value *lengths);
Value *weighted_values(Graph *g, Value *weights, Value *values);

#endif
