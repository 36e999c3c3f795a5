#include "aot/base/suggest.h"

#include <string.h>

#include "aot/base/numbers.h"
#include "aot/base/text.h"

enum { LONGEST_COMPARED = 127 };

static int64_t edit_distance(const char *a, const char *b)
{
    int64_t row[LONGEST_COMPARED + 1], length = (int64_t)strlen(b);
    if (length > LONGEST_COMPARED)
        return INT64_MAX;
    for (int64_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        int64_t diagonal = row[0]++;
        for (int64_t j = 1; j <= length; j++) {
            int64_t replaced = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = min64(replaced, min64(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *suggestion(Context *ctx, const char *word, const StringList *candidates)
{
    const char *best = NULL;
    int64_t least = (int64_t)strlen(word) / 4 + 2;
    EACH (const char, candidate, *candidates) {
        int64_t distance = edit_distance(word, candidate);
        best = distance < least ? candidate : best;
        least = min64(least, distance);
    }
    return best ? format(ctx, "; did you mean '%s'?", printable(ctx, best)) : "";
}
