/* Pairs the items of two sequences, in order, so that the pairs' scores add up to the most. */
#ifndef AOT_BASE_ALIGN_H
#define AOT_BASE_ALIGN_H

#include "aot/base/list.h"

/* An item of each sequence; -1 on the side that has none. */
typedef struct Pair {
    int old, new;
} Pair;

typedef LIST(Pair) Pairs;

/* From 0, for items that cannot be paired, to BEST_SCORE. */
typedef int PairScore(int old, int new, const void *data);
enum { BEST_SCORE = 100 };

/* Every item of both appears once. */
Pairs align_sequences(Context *ctx, int old_count, int new_count, PairScore *score,
                      const void *data);

#endif
