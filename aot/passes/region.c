#include "aot/passes/region.h"

enum { MOST_VISITS = 40 };

typedef struct Search {
    PassageRule *rule;
    const void *data;
    Region *region;
    int visits;
} Search;

bool region_holds(const Region *region, const Value *value)
{
    EACH (const Value, held, region->values)
        if (held == value)
            return true;
    return false;
}

static bool leads_to_source(Search *s, Value *value)
{
    if (region_holds(s->region, value))
        return true;
    int passage = value->is_known ? PASSAGE_CLOSED : s->rule(value, s->data);
    if (passage == PASSAGE_CLOSED || ++s->visits > MOST_VISITS)
        return false;
    bool leads = passage & PASSAGE_SOURCE;
    for (int i = 0; passage & PASSAGE_OPEN && i < value->node->inputs.count; i++)
        leads |= leads_to_source(s, input_of(value->node, i));
    Context *ctx = value->node->graph->ctx;
    if (passage & PASSAGE_SOURCE)
        PUSH(ctx, s->region->sources, value);
    if (leads)
        PUSH(ctx, s->region->values, value);
    return leads;
}

static int uses_within(const Region *region, const Value *value)
{
    int uses = 0;
    EACH (const Value, user, region->values)
        EACH (const Value, input, user->node->inputs)
            uses += input == value;
    return uses;
}

bool find_region(Value *result, PassageRule *rule, const void *data, Region *region)
{
    *region = (Region){0};
    Search search = {rule, data, region, 0};
    if (!leads_to_source(&search, result) || search.visits > MOST_VISITS)
        return false;
    EACH (const Value, value, region->values)
        if (value != result && uses_within(region, value) != value->uses)
            return false;
    return true;
}
