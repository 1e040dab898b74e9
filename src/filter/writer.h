/* Writes text into a fixed buffer, and goes on counting once it is full. */
#pragma once

#include "base/span.h"

typedef struct {
    char *buffer;
    size_t capacity, length;
} reeve_writer;

void reeve_writer_put(reeve_writer *writer, reeve_span text);
void reeve_writer_put_number(reeve_writer *writer, unsigned number);

/* Safe in HTML text and in a quoted attribute. */
void reeve_writer_put_html(reeve_writer *writer, reeve_span text);

/* A URL that is certain to stay on this site, and is safe in a header and in HTML. */
void reeve_writer_put_local_url(reeve_writer *writer, reeve_span target, bool in_html);

/* What was written since the length was `start`. */
reeve_span reeve_writer_since(const reeve_writer *writer, size_t start);
