/* Tries aot/base on whichever system it is built for. Its argument is its own path, and it runs
 * itself, with more arguments, for a child. */
#include <stdlib.h>
#include <string.h>

#include "aot/base/files.h"
#include "aot/base/process.h"
#include "aot/base/system.h"
#include "aot/base/text.h"

static const char *const AWKWARD[] = {
    "", "two words", "\"", "a\\", "a\\\\\"b", "%PATH% $x & *", "\xe6\xa8\xa1\xe5\x9e\x8b"};

typedef struct Trial {
    Context *ctx;
    const char *self, *folder, *order;
    int status;
} Trial;

static int obey(char **words, int count)
{
    while (equal(words[0], "hang"))
        file_exists("anything");
    ENSURE(count == 1 + COUNT_OF(AWKWARD) && file_exists("inner/\xc3\xa9"));
    for (int i = 0; i < COUNT_OF(AWKWARD); i++)
        ENSURE(equal(words[1 + i], AWKWARD[i]));
    return 42;
}

static void run_child(void *data)
{
    Trial *t = data;
    Process child = {
        .folder = t->folder, .runs_in_folder = true, .if_not_started = "", .if_too_slow = ""};
    child.seconds = equal(t->order, "hang");
    PUSH(t->ctx, child.command, t->self);
    PUSH(t->ctx, child.command, t->order);
    for (int i = 0; i < COUNT_OF(AWKWARD); i++)
        PUSH(t->ctx, child.command, AWKWARD[i]);
    t->status = process_run(t->ctx, &child);
}

static void try_in(const char *folder, void *data)
{
    Trial *t = data;
    Context *ctx = t->ctx;
    t->folder = folder;
    const char *path = write_in_folder(ctx, folder, "inner/\xc3\xa9", "old", 3);
    files_replace(ctx, &(OutputFiles){&(OutputFile){path, write_string, "new\n"}, 1, 1});
    ENSURE(equal((const char *)file_read(ctx, path).data, "new\n"));
    ENSURE(same_file(ctx, path, format(ctx, "%s/inner/../inner/\xc3\xa9", folder)));

    t->order = "echo";
    ENSURE(context_try(ctx, run_child, t) && t->status == 42);
    t->order = "hang";
    ENSURE(!context_try(ctx, run_child, t) && strstr(ctx->error, "stopped after 1 s"));
    t->self = "no-such-program";
    ENSURE(!context_try(ctx, run_child, t) && strstr(ctx->error, "cannot start"));
}

int main(int argc, char **argv)
{
    Context ctx = {0};
    char **words = system_start(&ctx, &argc, argv);
    if (argc > 1)
        return obey(words, argc);
    Trial trial = {&ctx, path_resolve(&ctx, words[0])};
    with_temporary_folder(&ctx, try_in, &trial);
    ENSURE(!file_exists(trial.folder));
    context_free(&ctx);
    return EXIT_SUCCESS;
}
