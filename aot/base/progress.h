/* A line on the terminal that says what a long run is doing. */
#ifndef AOT_BASE_PROGRESS_H
#define AOT_BASE_PROGRESS_H

#include "aot/base/context.h"

/* Shows nothing in the first two seconds, or unless the notes go to a terminal. */
void progress_show(Context *ctx, const char *activity, double fraction);
/* Clears the line, before anything else is printed. */
void progress_clear(Context *ctx);

#endif
