/* Other programs, and a folder for their files. No shell is involved. */
#ifndef AOT_BASE_PROCESS_H
#define AOT_BASE_PROCESS_H

#include "aot/base/list.h"

/* Appends the words of `text`, which are parted by spaces. */
void add_words(Context *ctx, StringList *command, const char *text);

typedef struct Process {
    StringList command;
    const char *folder; /* a temporary one, which takes its log */
    bool runs_in_folder;
    int seconds;                              /* its time limit, or 0 */
    const char *if_not_started, *if_too_slow; /* advice */
} Process;

/* Returns the exit status. What it prints is passed on, to standard error, only if it fails. */
int process_run(Context *ctx, const Process *process);

/* Calls body(folder, data) with a new private folder, which is removed even if the body fails or
 * is interrupted. */
void with_temporary_folder(Context *ctx, void (*body)(const char *folder, void *data), void *data);
/* Writes folder/name, with any folders that the name needs, and returns its path. */
const char *write_in_folder(Context *ctx, const char *folder, const char *name, const void *bytes,
                            size_t size);

#endif
