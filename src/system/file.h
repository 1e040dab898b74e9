/* Private folders, and files that are replaced whole. */
#pragma once

#include "system/account.h"

/*
 * Opens the folder, creating it and its parents if need be; -1 with the error set on failure. A new
 * or empty folder is given to `owner` with `mode`. One that holds anything keeps its owner and
 * mode, since it may be somebody's home, but is refused if every user can write to it. `role`
 * names it in errors, as in "state folder".
 */
int reeve_folder_open(const char *path, const char *role, const reeve_account *owner, mode_t mode,
                      reeve_error *error);

/*
 * Puts `content` in place by rename, so that readers see the old file or the new one. It does not
 * sync. `name` is relative to the descriptor `folder`, which may be AT_FDCWD. The file gets exactly
 * `mode`, and goes to `owner` unless that is NULL. False with errno set on failure.
 */
REEVE_MUST_CHECK bool reeve_file_replace(int folder, const char *name, reeve_span content,
                                         mode_t mode, const reeve_account *owner);

/* Sets the owner and mode of an open file or folder. False with errno set on failure. */
bool reeve_file_give(int file, const reeve_account *owner, mode_t mode);

/* Closes it unless it is -1, and sets it to -1. errno stays as it was. */
void reeve_descriptor_close(int *descriptor);

/* Whether the open folder has lost its file of that name, or was itself removed. */
bool reeve_folder_lacks(int folder, const char *name);
