/* aotc targets */
#include "aot/cli/cli.h"

int run_targets(const Arguments *arguments)
{
    if (arguments->wants_json)
        printf("{\"format\": 1, \"targets\": [");
    for (int i = 0; target_at(i); i++) {
        const Target *target = target_at(i);
        if (arguments->wants_json)
            printf("%s\n  {\"name\": \"%s\", \"summary\": \"%s\"}", i ? "," : "", target->name,
                   target->summary);
        else
            printf("%-12s %s\n", target->name, target->summary);
    }
    if (arguments->wants_json)
        printf("\n]}\n");
    return EXIT_DONE;
}
