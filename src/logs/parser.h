/* Recognises the format of each line of one log, and reads it. */
#pragma once

#include "logs/pattern.h"

typedef struct reeve_parser reeve_parser;

/* With `given`, which must outlive the parser, it reads that format and no other. */
reeve_parser *reeve_parser_new(const reeve_pattern *given);
void reeve_parser_free(reeve_parser *parser);

typedef enum {
    REEVE_LINE_REQUEST,
    REEVE_LINE_FILLER, /* blank, or a directive of a W3C log */
    REEVE_LINE_UNREADABLE
} reeve_line_sort;

/* The entry is valid as long as the line, and until the next call. */
reeve_line_sort reeve_parser_read(reeve_parser *parser, reeve_span line, reeve_entry *entry);

/* The name of the format of the last request. */
const char *reeve_parser_format(const reeve_parser *parser);
