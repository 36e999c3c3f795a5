#include "aot/base/text.h"

#include <string.h>

static void reserve(Text *text, size_t extra)
{
    if (text->length + extra < text->capacity)
        return;
    text->capacity = 2 * text->capacity + extra + 32;
    char *larger = allocate(text->ctx, text->capacity);
    text->bytes = memcpy(larger, text_string(text), text->length);
}

void text_append(Text *text, const char *bytes, size_t length)
{
    reserve(text, length);
    if (length)
        memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(Text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_vprintf(Text *text, const char *pattern, va_list arguments)
{
    char usual[256]; /* so that most text is formatted only once */
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(usual, sizeof usual, pattern, again);
    va_end(again);
    reserve(text, length);
    if (length < sizeof usual)
        memcpy(text->bytes + text->length, usual, length + 1);
    else
        vsnprintf(text->bytes + text->length, length + 1, pattern, arguments);
    text->length += length;
}

void text_printf(Text *text, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    text_vprintf(text, pattern, arguments);
    va_end(arguments);
}

void text_join(Text *text, const char *separator, const char *string)
{
    if (text->length)
        text_add(text, separator);
    text_add(text, string);
}

const char *text_string(const Text *text)
{
    return text->bytes ? text->bytes : "";
}

const char *format(Context *ctx, const char *pattern, ...)
{
    Text text = {.ctx = ctx};
    va_list arguments;
    va_start(arguments, pattern);
    text_vprintf(&text, pattern, arguments);
    va_end(arguments);
    return text_string(&text);
}

char *string_from_bytes(Context *ctx, const void *bytes, size_t length)
{
    char *string = allocate(ctx, length + 1);
    return length ? memcpy(string, bytes, length) : string;
}

const char *string_upper(Context *ctx, const char *string)
{
    char *upper = string_from_bytes(ctx, string, strlen(string));
    for (char *c = upper; *c; c++)
        if (is_lower(*c))
            *c = (char)(*c - 'a' + 'A');
    return upper;
}

const char *printable(Context *ctx, const char *string)
{
    char *clean = string_from_bytes(ctx, string, strlen(string));
    for (char *c = clean; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    return clean;
}

const char *shell_word(Context *ctx, const char *string)
{
    bool plain = *string;
    for (const char *c = string; *c; c++)
        plain = plain && (is_word_character(*c) || strchr("-+./:,=@%", *c));
    if (plain)
        return string;
    Text quoted = {.ctx = ctx};
    text_add(&quoted, "'");
    for (const char *c = printable(ctx, string); *c; c++)
        text_append(&quoted, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
    text_add(&quoted, "'");
    return text_string(&quoted);
}

bool equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && equal(string + length - suffix_length, suffix);
}
