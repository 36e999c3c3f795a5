#include "targets/target.h"

#include "aot/base/text.h"

extern const Target GENERIC_TARGET;

static const Target *const TARGETS[] = {&GENERIC_TARGET};

const Target *target_at(int index)
{
    return index < COUNT_OF(TARGETS) ? TARGETS[index] : NULL;
}

const Target *target_named(const char *name)
{
    for (int i = 0; target_at(i); i++)
        if (equal(target_at(i)->name, name))
            return target_at(i);
    return NULL;
}
