#include "aot/base/list.h"

#include <string.h>

void *list_make_room(Context *ctx, void *items, int count, int *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count < 2 ? 4 : 2 * count;
    void *larger = allocate(ctx, (size_t)*capacity * item_size);
    return count ? memcpy(larger, items, (size_t)count * item_size) : larger;
}

bool strings_contain(const StringList *list, const char *string)
{
    EACH (const char, item, *list)
        if (strcmp(item, string) == 0)
            return true;
    return false;
}
