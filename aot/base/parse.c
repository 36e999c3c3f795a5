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

bool parse_bytes(const char *text, int64_t *value)
{
    static const struct {
        const char *suffix;
        int shift;
    } UNITS[] = {{"", 0}, {"k", 10}, {"K", 10}, {"KiB", 10}, {"M", 20}, {"MiB", 20}};
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    for (int i = 0; i < COUNT_OF(UNITS) && end != text && !errno; i++) {
        if (equal(end, UNITS[i].suffix) && *value >= 0 && *value <= INT64_MAX >> UNITS[i].shift) {
            *value <<= UNITS[i].shift;
            return true;
        }
    }
    return false;
}

#define BLANKS " \t\r\n"

StringList split_list(Context *ctx, const char *text, const char *separators)
{
    StringList items = {0};
    const char *stops = format(ctx, "%s" BLANKS, separators);
    char *rest = string_from_bytes(ctx, text, strlen(text));
    for (size_t end = strlen(rest); end && strchr("])}" BLANKS, rest[end - 1]);)
        rest[--end] = '\0';
    for (rest += strspn(rest, "[({" BLANKS); *rest; rest += strspn(rest, BLANKS)) {
        size_t length = strcspn(rest, stops);
        PUSH(ctx, items, string_from_bytes(ctx, rest, length));
        rest += length + strspn(rest + length, BLANKS);
        rest += *rest && strchr(separators, *rest);
    }
    return items;
}
