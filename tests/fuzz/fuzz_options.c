/* A command line, one word to a line. The first names a model that seeds.py wrote. */
#include <string.h>

#include "aot/base/text.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Without a slash, no option can name a file outside the working folder. */
    if (!size || memchr(data, '/', size))
        return 0;
    Context ctx = {0};
    StringList words = {0};
    for (char *word = strtok(string_from_bytes(&ctx, data, size), "\n"); word;
         word = strtok(NULL, "\n"))
        PUSH(&ctx, words, words.count ? word : format(&ctx, "models/%s", word));
    if (words.count)
        compile_in_memory(&ctx, words);
    context_free(&ctx);
    return 0;
}
