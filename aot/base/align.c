#include "aot/base/align.h"

#include "aot/base/numbers.h"

/* Longer sequences are aligned a window at a time, to bound the table. */
enum { WINDOW = 2048 };

typedef struct Aligner {
    Context *ctx;
    PairScore *score;
    const void *data;
    int *totals;
    Pair next;
    Pairs pairs;
} Aligner;

static void take(Aligner *a, bool old, bool new)
{
    Pair pair = {old ? a->next.old : -1, new ? a->next.new : -1};
    PUSH(a->ctx, a->pairs, pair);
    a->next.old += old;
    a->next.new += new;
}

/* Aligns the next rows by columns items, and keeps the first `steps` pairs. */
static void align_window(Aligner *a, int rows, int columns, int steps)
{
    int width = columns + 1, *best = a->totals;
    for (int i = rows; i >= 0; i--) {
        for (int j = columns; j >= 0; j--) {
            int *here = &best[i * width + j];
            *here = 0;
            if (i == rows || j == columns)
                continue;
            int score = a->score(a->next.old + i, a->next.new + j, a->data);
            *here = (int)max64(max64(here[1], here[width]), score ? score + here[width + 1] : 0);
        }
    }
    for (int i = 0, j = 0; (i < rows || j < columns) && steps > 0; steps--) {
        const int *here = &best[i * width + j];
        int score = i < rows && j < columns ? a->score(a->next.old, a->next.new, a->data) : 0;
        bool is_pair = score && *here == score + here[width + 1];
        bool is_removed = !is_pair && i < rows && (j == columns || *here == here[width]);
        take(a, is_pair || is_removed, !is_removed);
        i += is_pair || is_removed;
        j += !is_removed;
    }
}

Pairs align_sequences(Context *ctx, int old_count, int new_count, PairScore *score,
                      const void *data)
{
    int64_t cells = (min64(old_count, WINDOW) + 1) * (min64(new_count, WINDOW) + 1);
    Aligner a = {ctx, score, data, NEW_ARRAY(ctx, int, cells)};
    while (a.next.old < old_count || a.next.new < new_count) {
        int rows = old_count - a.next.old, columns = new_count - a.next.new;
        bool is_last = rows <= WINDOW && columns <= WINDOW;
        align_window(&a, (int)min64(rows, WINDOW), (int)min64(columns, WINDOW),
                     is_last ? rows + columns : WINDOW / 2);
    }
    return a.pairs;
}
