/* --check: whether the files on disk are what would be written. */
#include <string.h>

#include "aot/cli/cli.h"

/* The first line on which they differ, or 0. Git may have checked the file out with CRLF. */
static size_t first_difference(Bytes found, Bytes wanted)
{
    size_t line = 1, at = 0;
    for (size_t i = 0; i < found.size; i++) {
        if (at < wanted.size && found.data[i] == wanted.data[at])
            line += wanted.data[at++] == '\n';
        else if (found.data[i] != '\r' || i + 1 == found.size || found.data[i + 1] != '\n')
            return line;
    }
    return at == wanted.size ? 0 : line;
}

/* NULL unless the file says that another version made it. */
static const char *other_version(Context *ctx, Bytes file)
{
    const char *opening = "/* " GENERATED_BY, *text = (const char *)file.data;
    if (!starts_with(text, opening))
        return NULL;
    text += strlen(opening);
    size_t length = strcspn(text, " \r\n");
    const char *version =
        string_from_bytes(ctx, text, length - (length && text[length - 1] == '.'));
    return equal(version, AOTC_VERSION) ? NULL : printable(ctx, version);
}

/* NULL if the file is current. */
static const char *complaint(Context *ctx, const OutputFile *file)
{
    if (!file_exists(file->path))
        return "is missing";
    Bytes found = file_read(ctx, file->path);
    size_t line = first_difference(found, file->content);
    if (line && other_version(ctx, found))
        return format(ctx, "was made by another version of aotc, %s; this is %s",
                      other_version(ctx, found), AOTC_VERSION);
    return line ? format(ctx, "is out of date, from line %zu", line) : NULL;
}

bool files_are_current(Context *ctx, const OutputFiles *files)
{
    bool are_current = true;
    for (int i = 0; i < files->count; i++) {
        const char *problem = complaint(ctx, &files->items[i]);
        if (problem)
            fprintf(stderr, "aotc: error: '%s' %s\n", printable(ctx, files->items[i].path),
                    problem);
        are_current = are_current && !problem;
    }
    if (!are_current)
        fprintf(stderr, "Run the same command without --check to bring the files up to date.\n");
    return are_current;
}
