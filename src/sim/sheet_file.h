/* The whole text of a sheet's file, as UTF-8 without NULs. */
#pragma once

#include "base/error.h"
#include "base/span.h"

/* The caller frees `*text`, whatever the result. */
REEVE_MUST_CHECK bool reeve_sheet_file_read(const char *path, char **text, size_t *length,
                                            reeve_error *error);
