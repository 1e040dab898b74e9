/*
 * Readies a text for libConfuse 3.3, which miscounts lines after a comment, refuses one inside a
 * list, drops a bare `*` and an unset variable, and takes an unclosed quote, comment or section for
 * the file's end.
 */
#pragma once

#include "base/error.h"
#include "base/span.h"

/* Blanks the comments, and refuses what would be misread. An error starts with "LINE: ". */
REEVE_MUST_CHECK bool reeve_syntax_prepare(char *text, reeve_error *error);

/* A place in a prepared text. libConfuse tells only on which line a section ends. */
typedef struct {
    char *at;
    int line;
} reeve_syntax_cursor;

/* Moves past the next section, and returns the line of its opening brace. */
int reeve_syntax_pass_section(reeve_syntax_cursor *cursor);
