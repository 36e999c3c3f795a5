#ifndef AOT_BASE_SUGGEST_H
#define AOT_BASE_SUGGEST_H

#include "aot/base/list.h"

/* "; did you mean 'x'?" for the candidate that the word is most likely a slip for, or "". */
const char *suggestion(Context *ctx, const char *word, const StringList *candidates);

#endif
