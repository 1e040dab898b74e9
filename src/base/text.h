/* Strangers' bytes, made safe to show. */
#pragma once

#include "base/span.h"

/* Room for the printable form of `length` bytes. */
#define REEVE_PRINTABLE_SIZE(length) (4 * (length) + 1)

/*
 * Copies as much as fits, and returns `text`. The result is valid UTF-8 on one line: other bytes,
 * control characters and the marks that reorder text are written as \xHH.
 */
const char *reeve_text_printable(reeve_span bytes, char *text, size_t size);
