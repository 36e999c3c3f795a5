#include "aot/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "aot/base/files.h"
#include "aot/base/text.h"

enum { CANNOT_START = 127 };

void add_words(Context *ctx, StringList *command, const char *text)
{
    while (*(text += strspn(text, " \t\n"))) {
        size_t length = strcspn(text, " \t\n");
        PUSH(ctx, *command, string_from_bytes(ctx, text, length));
        text += length;
    }
}

static _Noreturn void become(const char **words, const char *folder, int log)
{
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(log, STDOUT_FILENO) >= 0 &&
        dup2(log, STDERR_FILENO) >= 0 && (!folder || chdir(folder) == 0))
        execvp(words[0], (char *const *)words);
    _exit(CANNOT_START);
}

static void close_log(FILE *log, bool is_shown)
{
    char bytes[BUFSIZ];
    if (is_shown && fseek(log, 0, SEEK_SET) == 0)
        for (size_t size; (size = fread(bytes, 1, sizeof bytes, log)) > 0;)
            fwrite(bytes, 1, size, stderr);
    fclose(log);
}

int process_run(Context *ctx, StringList command, const char *folder, const char *advice)
{
    ENSURE(command.count > 0);
    const char *program = printable(ctx, command.items[0]);
    PUSH(ctx, command, NULL);
    FILE *log = tmpfile();
    pid_t child = fork();
    if (child == 0)
        become(command.items, folder, log ? fileno(log) : STDERR_FILENO);
    int status = 0, error = child < 0 ? errno : 0;
    while (!error && waitpid(child, &status, 0) < 0)
        error = errno == EINTR ? 0 : errno;
    if (log)
        close_log(log, status != 0);
    if (error)
        fail(ctx, "cannot run '%s': %s", program, strerror(error));
    if (WIFSIGNALED(status))
        fail(ctx, "'%s' was ended by a signal: %s", program, strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == CANNOT_START)
        fail(ctx, "cannot start '%s'; %s", program, advice);
    return WEXITSTATUS(status);
}

typedef struct Tenancy {
    void (*body)(const char *folder, void *data);
    const char *folder;
    void *data;
} Tenancy;

static void run_body(void *data)
{
    const Tenancy *tenancy = data;
    tenancy->body(tenancy->folder, tenancy->data);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void with_temporary_folder(Context *ctx, void (*body)(const char *folder, void *data), void *data)
{
    enum { OPEN_FOLDERS = 8 };
    const char *named = getenv("TMPDIR"), *parent = named ? path_resolve(ctx, named) : NULL;
    parent = parent ? parent : "/tmp";
    char *folder = (char *)format(ctx, "%s/aotc-XXXXXX", parent);
    if (!mkdtemp(folder))
        fail(ctx, "cannot make a folder in '%s': %s; name another in TMPDIR",
             printable(ctx, parent), strerror(errno));
    bool is_done = context_try(ctx, run_body, &(Tenancy){body, folder, data});
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (!is_done)
        fail_again(ctx, ctx->error);
}

const char *write_in_folder(Context *ctx, const char *folder, const char *name, const void *bytes,
                            size_t size)
{
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        mkdir(format(ctx, "%s/%.*s", folder, (int)(slash - name), name), S_IRWXU);
    const char *path = format(ctx, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    bool is_written = file && fwrite(bytes, 1, size, file) == size;
    if ((file && fclose(file) != 0) || !is_written)
        fail(ctx, "cannot write '%s': %s", printable(ctx, path), strerror(errno));
    return path;
}
