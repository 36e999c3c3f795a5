/* aotc targets */
#include "aot/cli/cli.h"
#include "aot/cli/report.h"

int run_targets(const Arguments *arguments)
{
    if (!arguments->wants_json) {
        for (int i = 0; target_at(i); i++)
            printf("%-12s %s\n", target_at(i)->name, target_at(i)->summary);
        return EXIT_DONE;
    }
    cJSON *report = json_report(), *targets = cJSON_AddArrayToObject(report, "targets");
    for (int i = 0; target_at(i); i++) {
        cJSON *target = cJSON_CreateObject();
        cJSON_AddStringToObject(target, "name", target_at(i)->name);
        cJSON_AddStringToObject(target, "summary", target_at(i)->summary);
        cJSON_AddItemToArray(targets, target);
    }
    json_print(arguments->ctx, report);
    return EXIT_DONE;
}
