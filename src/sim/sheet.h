/*
 * Reads CSV and TSV files, also as spreadsheets save them: with a byte-order mark, in UTF-16, with
 * any line ending, with semicolons and decimal commas, with a "sep=" line, or with empty rows.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/span.h"

enum {
    REEVE_SHEET_COLUMNS_MAX = 1024,
    REEVE_SHEET_ROW_BYTES_MAX = 1 << 20
};

/* Valid during the call that receives it. */
typedef struct {
    const char *path;
    size_t line;  /* where the row starts, from 1 */
    size_t index; /* among the rows that are not empty, from 0: a header has 0 */
    /* Trimmed and followed by a NUL. Empty fields at the end of the row are left out. */
    const reeve_span *fields;
    size_t count;
    char separator;
} reeve_sheet_row;

typedef bool reeve_sheet_visitor(const reeve_sheet_row *row, void *context, reeve_error *error);

/*
 * Calls `visit` for each row that is not empty, until it returns false. The separator is a tab if
 * the first row has one, or else its first comma or semicolon. A file without rows is an error.
 * With tabs, a field whose quotes do not follow CSV's rules is taken as it stands.
 */
REEVE_MUST_CHECK bool reeve_sheet_read(const char *path, reeve_sheet_visitor *visit, void *context,
                                       reeve_error *error);

/* Empty beyond the end of the row. */
reeve_span reeve_sheet_field(const reeve_sheet_row *row, size_t column);

/* The column of a header that has this name, in any case, or SIZE_MAX. */
size_t reeve_sheet_column(const reeve_sheet_row *header, const char *name);

/* Sets the error to "PATH:LINE: ..." and is false. */
bool reeve_sheet_fail(const reeve_sheet_row *row, reeve_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A finite decimal number from `least` to `most`. `what` names the column in the error. */
REEVE_MUST_CHECK bool reeve_sheet_number(const reeve_sheet_row *row, size_t column,
                                         const char *what, double least, double most, double *value,
                                         reeve_error *error);
