#include "aot/base/progress.h"
#include "aot/cli/cli.h"

typedef struct Command {
    const char *name; /* empty for the one that needs no name */
    int id;
    int path_count;
    int (*run)(const Arguments *arguments);
    const char *usage, *purpose;
} Command;

static const Command COMMANDS[] = {
    {"", COMMAND_COMPILE, 1, run_compile, "MODEL.onnx -o model.c [options]",
     "compile a model to C"},
    {"diff", COMMAND_DIFF, 2, run_diff, "diff OLD.onnx NEW.onnx [options]", "what changed"},
    {"targets", COMMAND_TARGETS, 0, run_targets, "targets", "list the targets"},
};

typedef struct Invocation {
    int count;
    char **words;
    const Command *command;
    Arguments arguments;
    int status;
} Invocation;

static void print_help(const Command *command)
{
    printf("Usage:\n");
    for (int i = 0; i < COUNT_OF(COMMANDS); i++)
        if (command == &COMMANDS[0] || command == &COMMANDS[i])
            printf("  aotc %-36s %s\n", COMMANDS[i].usage, COMMANDS[i].purpose);
    printf("\nOptions:\n");
    print_flags(command->id);
    printf("\nExit status: 0 done; 1 the model was refused, or a file is out of date; 2 wrong "
           "usage.\n");
}

static void parse(void *data)
{
    Invocation *call = data;
    Arguments *a = &call->arguments;
    call->command = &COMMANDS[0];
    for (int i = 1; i < COUNT_OF(COMMANDS) && call->count > 0; i++)
        if (equal(call->words[0], COMMANDS[i].name))
            call->command = &COMMANDS[i];
    int skipped = call->command != &COMMANDS[0];
    a->command = call->command->id;
    parse_arguments(a, call->count - skipped, call->words + skipped);
    if (a->wants_help || a->wants_version)
        return;
    bool lacks_output =
        a->command == COMMAND_COMPILE && !a->output && (!a->options.dump || a->manifest);
    if (a->paths.count != call->command->path_count || lacks_output)
        fail(a->ctx, "expected: aotc %s", call->command->usage);
}

static void run(void *data)
{
    Invocation *call = data;
    if (call->arguments.wants_help)
        print_help(call->command);
    else if (call->arguments.wants_version)
        printf("aotc %s\n", AOTC_VERSION);
    else
        call->status = call->command->run(&call->arguments);
    progress_clear(call->arguments.ctx);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(call->arguments.ctx, "cannot write to standard output");
}

int main(int argc, char **argv)
{
    Context ctx = {.notes = stderr};
    Invocation call = {argc - 1, argv + 1, .arguments = {.ctx = &ctx}};
    if (!context_try(&ctx, parse, &call)) {
        fprintf(stderr, "aotc: error: %s\nTry 'aotc --help'.\n", ctx.error);
        call.status = EXIT_USAGE;
    } else if (!context_try(&ctx, run, &call)) {
        fprintf(stderr, "aotc: error: %s\n", ctx.error);
        call.status = EXIT_REFUSED;
    }
    context_free(&ctx);
    return call.status;
}
