/* Reads the small text files that an operator writes. */
#pragma once

#include "base/error.h"
#include "system/pool.h"

/* The text has no byte order mark, ends its lines in LF, holds no NUL and is followed by one. */
REEVE_MUST_CHECK bool reeve_text_file_read(reeve_pool *pool, const char *path, size_t most,
                                           reeve_span *text, reeve_error *error);
