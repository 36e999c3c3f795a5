#include "aot/base/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "aot/base/text.h"

static _Noreturn void fail_on(Context *ctx, const char *action, const char *path, int error)
{
    refuse(ctx, "cannot %s '%s': %s", action, printable(ctx, path), strerror(error));
}

Bytes file_read(Context *ctx, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        fail_on(ctx, "read", path, errno);
    if (!S_ISREG(status.st_mode))
        refuse(ctx, "cannot read '%s': it is %s, not a file", printable(ctx, path),
               S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    size_t size = (size_t)status.st_size;
    uint8_t *data = allocate(ctx, size + 1);
    FILE *file = fopen(path, "rb");
    if (!file)
        fail_on(ctx, "read", path, errno);
    bool whole = fread(data, 1, size, file) == size;
    fclose(file);
    if (!whole)
        fail_on(ctx, "read", path, EIO);
    return (Bytes){data, size};
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

const char *path_resolve(Context *ctx, const char *path)
{
    char *resolved = realpath(path, NULL);
    const char *copy = resolved ? format(ctx, "%s", resolved) : NULL;
    free(resolved);
    return copy;
}

const char *path_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(Context *ctx, const char *path)
{
    size_t length = (size_t)(path_file_name(path) - path);
    return length ? string_from_bytes(ctx, path, length > 1 ? length - 1 : 1) : ".";
}

/* Where a write to `path` lands: a link is written through, not replaced. */
static const char *destination(Context *ctx, const char *path)
{
    const char *existing = path_resolve(ctx, path);
    const char *folder = path_resolve(ctx, path_folder(ctx, path));
    return existing ? existing : folder ? format(ctx, "%s/%s", folder, path_file_name(path)) : path;
}

bool same_file(Context *ctx, const char *a, const char *b)
{
    return equal(destination(ctx, a), destination(ctx, b));
}

void write_string(Sink *sink, const void *data)
{
    sink->write(sink, data, strlen(data));
}

typedef struct FileSink {
    Sink sink;
    FILE *file;
    bool skips_returns;
    size_t line;
    int error;
} FileSink;

static void compare_part(Sink *sink, const void *bytes, size_t size)
{
    FileSink *s = (FileSink *)sink;
    for (const unsigned char *wanted = bytes; size && !sink->is_done; size--, wanted++) {
        int found = getc_unlocked(s->file);
        if (found == '\r' && *wanted == '\n' && s->skips_returns)
            found = getc_unlocked(s->file);
        sink->is_done = found != *wanted;
        s->line += !sink->is_done && found == '\n';
    }
}

size_t file_difference(const OutputFile *file, bool allows_crlf)
{
    FileSink s = {{compare_part}, fopen(file->path, "rb"), allows_crlf && !file->is_binary, 1};
    if (!s.file)
        return 1;
    file->write(&s.sink, file->data);
    bool is_same = !s.sink.is_done && getc(s.file) == EOF;
    fclose(s.file);
    return is_same ? 0 : s.line;
}

static void write_part(Sink *sink, const void *bytes, size_t size)
{
    FileSink *s = (FileSink *)sink;
    if (size && !sink->is_done && fwrite(bytes, 1, size, s->file) != size) {
        s->error = errno;
        sink->is_done = true;
    }
}

/* Returns 0 or an errno. */
static int write_whole(const char *path, const char *mode, const OutputFile *content)
{
    FileSink s = {{write_part}, fopen(path, mode)};
    if (!s.file)
        return errno;
    content->write(&s.sink, content->data);
    return fclose(s.file) != 0 && !s.error ? errno : s.error;
}

typedef struct Staged {
    const char *temporary; /* NULL if there is nothing to move */
    const char *place;
} Staged;

static int stage(Context *ctx, const OutputFile *file, Staged *staged)
{
    struct stat status;
    bool exists = stat(file->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) /* such as /dev/stdout, which must not be replaced */
        return write_whole(file->path, "wb", file);
    if (exists && !file_difference(file, false))
        return 0;
    staged->place = destination(ctx, file->path);
    staged->temporary = format(ctx, "%s.%ld.tmp", staged->place, (long)getpid());
    int error = write_whole(staged->temporary, "wbx", file);
    if (!error && exists && chmod(staged->temporary, status.st_mode & 0777) != 0)
        return errno;
    return error;
}

void files_replace(Context *ctx, const OutputFiles *files)
{
    Staged *staged = NEW_ARRAY(ctx, Staged, files->count);
    const char *culprit = NULL;
    int error = 0;
    for (int i = 0; i < files->count && !error; i++) {
        culprit = files->items[i].path;
        error = stage(ctx, &files->items[i], &staged[i]);
    }
    for (int i = 0; i < files->count; i++) {
        if (!staged[i].temporary)
            continue;
        if (!error && rename(staged[i].temporary, staged[i].place) != 0) {
            culprit = files->items[i].path;
            error = errno;
        }
        if (error)
            remove(staged[i].temporary);
    }
    if (error)
        fail_on(ctx, "write", culprit, error);
}
