#include "aot/base/parse.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "aot/base/text.h"

bool parse_int64(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}

bool parse_uint64(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return is_digit(*text) && !*end && !errno;
}

/* aotc never calls setlocale(), so the decimal mark is a point. */
bool parse_double(const char *text, double *value)
{
    char *end;
    errno = 0;
    *value = strtod(text, &end);
    return end != text && !*end && !(errno && isinf(*value));
}

StringList split_list(Context *ctx, const char *text, const char *separators)
{
    StringList items = {0};
    const char *stops = format(ctx, "%s ", separators);
    char *rest = string_from_bytes(ctx, text, strlen(text));
    for (size_t end = strlen(rest); end && strchr("]) ", rest[end - 1]);)
        rest[--end] = '\0';
    for (rest += strspn(rest, "[( "); *rest; rest += strspn(rest, " ")) {
        size_t length = strcspn(rest, stops);
        PUSH(ctx, items, string_from_bytes(ctx, rest, length));
        rest += length + strspn(rest + length, " ");
        rest += *rest && strchr(separators, *rest);
    }
    return items;
}
