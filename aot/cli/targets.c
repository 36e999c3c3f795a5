/* aotc targets */
#include "aot/cli/cli.h"
#include "aot/cli/report.h"

static void add_board(cJSON *target, const Board *board)
{
    cJSON *object = cJSON_AddObjectToObject(target, "board");
    cJSON_AddStringToObject(object, "folder", board->folder);
    cJSON_AddStringToObject(object, "compiler", board->compiler);
    cJSON_AddStringToObject(object, "flags", board->flags);
    cJSON_AddStringToObject(object, "board_flags", board->board_flags);
    cJSON_AddStringToObject(object, "emulator", board->emulator);
}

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
        if (target_at(i)->board.folder)
            add_board(target, &target_at(i)->board);
        cJSON_AddItemToArray(targets, target);
    }
    json_print(arguments->ctx, report);
    return EXIT_DONE;
}
