/* Growable arrays in the arena. A zeroed list is empty. */
#ifndef AOT_BASE_LIST_H
#define AOT_BASE_LIST_H

#include "aot/base/context.h"

#define LIST(type)    \
    struct {          \
        type *items;  \
        int count;    \
        int capacity; \
    }

typedef LIST(const char *) StringList;

/* Returns `items`, or a larger copy if there is no room for one more. */
void *list_make_room(Context *ctx, void *items, int count, int *capacity, size_t item_size);

/* Appends an item, which must not itself append to the list. */
#define PUSH(ctx, list, ...)                                                             \
    do {                                                                                 \
        (list).items = list_make_room(ctx, (list).items, (list).count, &(list).capacity, \
                                      sizeof *(list).items);                             \
        (list).items[(list).count] = __VA_ARGS__;                                        \
        (list).count++;                                                                  \
    } while (0)

/* Visits a list of pointers, none of them NULL: EACH (Node, node, graph->nodes). */
/* NOLINTBEGIN(bugprone-macro-parentheses): its arguments are a type and a name */
#define EACH(type, item, list)                                                                 \
    for (int item##_at = 0, item##_go = 1; item##_go && item##_at < (list).count; item##_at++) \
        for (type *item = (item##_go = 0, (list).items[item##_at]); !item##_go; item##_go = 1)
/* NOLINTEND(bugprone-macro-parentheses) */

bool strings_contain(const StringList *list, const char *string);

#endif
