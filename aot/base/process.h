/* Other programs, and a folder for their files. No shell is involved. */
#ifndef AOT_BASE_PROCESS_H
#define AOT_BASE_PROCESS_H

#include "aot/base/list.h"

/* Appends the words of `text`, which are parted by spaces. */
void add_words(Context *ctx, StringList *command, const char *text);
/* Runs it in `folder`, unless that is NULL, and returns its exit status. What it prints is passed
 * on, to standard error, only if it fails. Fails, with the advice, if it cannot be started. */
int process_run(Context *ctx, StringList command, const char *folder, const char *advice);

/* Calls body(folder, data) with a new private folder, which is removed even if the body fails. */
void with_temporary_folder(Context *ctx, void (*body)(const char *folder, void *data), void *data);
/* Writes folder/name, with any folders that the name needs, and returns its path. */
const char *write_in_folder(Context *ctx, const char *folder, const char *name, const void *bytes,
                            size_t size);

#endif
