#include "aot/base/progress.h"

#include <time.h>
#include <unistd.h>

enum { QUIET_SECONDS = 2 };

void progress_show(Context *ctx, const char *activity, double fraction)
{
    if (ctx->notes && clock() > QUIET_SECONDS * CLOCKS_PER_SEC && isatty(fileno(ctx->notes)))
        fprintf(ctx->notes, "\033[Kaotc: %s, %d%%\r", activity, (int)(100 * fraction));
}

void progress_clear(Context *ctx)
{
    if (ctx->notes && clock() > QUIET_SECONDS * CLOCKS_PER_SEC && isatty(fileno(ctx->notes)))
        fputs("\033[K", ctx->notes);
}
