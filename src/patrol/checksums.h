/* Files that the operator vouches for, in lists as sha256sum writes them. */
#pragma once

#include <jansson.h>

#include "config/config.h"

/*
 * Reads every file that the patterns match; NULL with the error set on failure. Absolute paths in
 * a list count if they lie under `root`, which may be NULL.
 */
json_t *reeve_checksums_read(const reeve_texts *patterns, const char *root, reeve_error *error);

/* `key` is a path as in a survey. */
bool reeve_checksums_vouch(const json_t *checksums, const char *key, const char *digest);
