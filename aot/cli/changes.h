/* What differs between two compiled models. Exporters renumber their nodes and weights, so items
 * are paired by what they are and where they stand as well as by name. */
#ifndef AOT_CLI_CHANGES_H
#define AOT_CLI_CHANGES_H

#include "aot/cli/cli.h"

typedef struct Change {
    const char *name;
    const char *old, *new; /* descriptions; NULL on the side where it does not exist */
    /* Of weights that kept their type and shape: the largest change of an element, and the
     * length of the change over the length of the old tensor. */
    bool has_moved;
    double largest, relative;
} Change;

typedef LIST(Change *) Changes;

Changes port_changes(const Compilation *old, const Compilation *new);
Changes layer_changes(const Compilation *old, const Compilation *new);
Changes weight_changes(const Compilation *old, const Compilation *new);

#endif
