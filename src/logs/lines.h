/* The lines of a file, which may be compressed, in constant memory. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/span.h"

enum {
    REEVE_LINE_MAX = 128 << 10 /* bytes; several times what servers accept in a request */
};

typedef struct reeve_lines reeve_lines;

/* "-" is the standard input. NULL on failure. */
reeve_lines *reeve_lines_open(const char *path, reeve_error *error);

typedef enum {
    REEVE_READ_ONE,
    REEVE_READ_END,
    REEVE_READ_FAILED
} reeve_read;

/* The line is valid until the next call, has no line ending, and is cut at REEVE_LINE_MAX. */
reeve_read reeve_lines_next(reeve_lines *lines, reeve_span *line, reeve_error *error);

/* How many of the file's own bytes have been read. */
uint64_t reeve_lines_position(const reeve_lines *lines);

void reeve_lines_close(reeve_lines *lines);
