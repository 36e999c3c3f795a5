#include "aot/base/progress.h"

#include <time.h>

#include "aot/base/system.h"

enum { QUIET_SECONDS = 2 };

static bool is_shown(const Context *ctx)
{
    return ctx->notes && clock() > QUIET_SECONDS * CLOCKS_PER_SEC && system_is_terminal(ctx->notes);
}

void progress_show(Context *ctx, const char *activity, double fraction)
{
    if (is_shown(ctx))
        fprintf(ctx->notes, "\033[Kaotc: %s, %d%%\r", activity, (int)(100 * fraction));
}

void progress_clear(Context *ctx)
{
    if (is_shown(ctx))
        fputs("\033[K", ctx->notes);
}
