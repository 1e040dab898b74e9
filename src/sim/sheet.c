#include "sim/sheet.h"

#include <csv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim/sheet_file.h"
#include "system/memory.h"

typedef struct {
    reeve_sheet_row row;
    struct csv_parser parser;
    size_t lines;
    bool row_ended, row_overflowed;
    reeve_span fields[REEVE_SHEET_COLUMNS_MAX];
    size_t field_count; /* with the empty ones */
    size_t used;
    char bytes[REEVE_SHEET_ROW_BYTES_MAX];
} reader;

bool reeve_sheet_fail(const reeve_sheet_row *row, reeve_error *error, const char *format, ...)
{
    char text[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return REEVE_FAIL(error, "%s:%zu: %s", row->path, row->line, text);
}

static reeve_span cut_line(reeve_span *rest)
{
    size_t length = 0;
    while (length < rest->length && rest->data[length] != '\n' && rest->data[length] != '\r') {
        length++;
    }
    reeve_span line = {rest->data, length};
    bool crlf = reeve_span_starts(reeve_span_after(*rest, length), REEVE_SPAN("\r\n"));
    *rest = reeve_span_after(*rest, length + 1 + crlf);
    return line;
}

static char find_separator(reeve_span rest)
{
    while (rest.length > 0) {
        reeve_span line = cut_line(&rest);
        if (reeve_span_trim(line).length > 0 && memchr(line.data, '\t', line.length)) {
            return '\t';
        }
        for (size_t i = 0; i < line.length; i++) {
            if (line.data[i] == ',' || line.data[i] == ';') {
                return line.data[i];
            }
        }
    }
    return ',';
}

static void add_field(void *data, size_t length, void *context)
{
    reader *self = context;
    reeve_span field = reeve_span_trim((reeve_span){data, length});
    if (self->field_count == REEVE_SHEET_COLUMNS_MAX ||
        field.length >= sizeof self->bytes - self->used) {
        self->row_overflowed = true;
        return;
    }
    char *copy = self->bytes + self->used;
    reeve_span_copy(field, copy, field.length + 1);
    self->used += field.length + 1;
    self->fields[self->field_count++] = (reeve_span){copy, field.length};
    self->row.count = field.length > 0 ? self->field_count : self->row.count;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((reader *)context)->row_ended = true;
}

static void begin_row(reader *self, unsigned char quote)
{
    csv_fini(&self->parser, NULL, NULL, NULL);
    csv_set_quote(&self->parser, quote);
    self->row.count = self->field_count = self->used = 0;
    self->row_ended = false;
}

static bool feed(reader *self, reeve_span line)
{
    return csv_parse(&self->parser, line.data, line.length, add_field, end_row, self) ==
               line.length &&
           csv_parse(&self->parser, "\n", 1, add_field, end_row, self) == 1;
}

static bool read_row(reader *self, reeve_span *rest, reeve_error *error)
{
    size_t left = rest->length;
    self->row.line = self->lines + 1;
    begin_row(self, '"');
    while (!self->row_ended) {
        reeve_span line = cut_line(rest);
        self->lines++;
        bool fits = left - rest->length < sizeof self->bytes;
        bool fed = fits && feed(self, line);
        if (fits && self->row.separator == '\t' && !self->row_ended) {
            begin_row(self, '\0');
            fed = feed(self, line);
        }
        if (!fits || self->row_overflowed) {
            return reeve_sheet_fail(
                &self->row, error,
                "a row may have at most %d fields and %d bytes; is a quote left open?",
                REEVE_SHEET_COLUMNS_MAX, REEVE_SHEET_ROW_BYTES_MAX);
        }
        if (!fed || (!self->row_ended && rest->length == 0)) {
            return reeve_sheet_fail(&self->row, error,
                                    "a quote is misplaced or left open; quote the whole field, and "
                                    "double the quotes in it");
        }
    }
    return true;
}

static bool read_rows(reader *self, reeve_span rest, reeve_sheet_visitor *visit, void *context,
                      reeve_error *error)
{
    const reeve_span mark = REEVE_SPAN("\xef\xbb\xbf");
    const reeve_span hint = REEVE_SPAN("sep=");
    while (reeve_span_starts(rest, mark)) {
        rest = reeve_span_after(rest, mark.length);
    }
    self->row.separator = find_separator(rest);
    if (rest.length > hint.length && reeve_span_starts_caseless(rest, hint)) {
        self->row.separator = rest.data[hint.length];
        cut_line(&rest);
        self->lines++;
    }
    csv_set_delim(&self->parser, (unsigned char)self->row.separator);
    while (rest.length > 0) {
        if (!read_row(self, &rest, error) ||
            (self->row.count > 0 && !visit(&self->row, context, error))) {
            return false;
        }
        self->row.index += self->row.count > 0;
    }
    return self->row.index > 0 || REEVE_FAIL(error, "%s is empty", self->row.path);
}

bool reeve_sheet_read(const char *path, reeve_sheet_visitor *visit, void *context,
                      reeve_error *error)
{
    reader *self = reeve_allocate(sizeof *self);
    self->row = (reeve_sheet_row){.path = path, .fields = self->fields};
    csv_init(&self->parser, CSV_STRICT | CSV_REPALL_NL);
    char *text;
    size_t length = 0;
    bool read = reeve_sheet_file_read(path, &text, &length, error) &&
                read_rows(self, (reeve_span){text, length}, visit, context, error);
    csv_free(&self->parser);
    free(self);
    free(text);
    return read;
}

reeve_span reeve_sheet_field(const reeve_sheet_row *row, size_t column)
{
    return column < row->count ? row->fields[column] : REEVE_SPAN("");
}

size_t reeve_sheet_column(const reeve_sheet_row *header, const char *name)
{
    for (size_t column = 0; column < header->count; column++) {
        if (reeve_span_equals_caseless(header->fields[column], reeve_span_of(name))) {
            return column;
        }
    }
    return SIZE_MAX;
}

/* Such as 1,234, where the mark is not the one that files with this separator use for decimals. */
static bool may_group_thousands(const char *text, char separator)
{
    size_t digits = strspn(text, "0123456789");
    return digits >= 1 && digits <= 3 && text[0] != '0' &&
           text[digits] == (separator == ';' ? '.' : ',') && strlen(text + digits + 1) == 3;
}

bool reeve_sheet_number(const reeve_sheet_row *row, size_t column, const char *what, double least,
                        double most, double *value, reeve_error *error)
{
    reeve_span field = reeve_sheet_field(row, column);
    char text[64];
    reeve_span_copy(field, text, sizeof text);
    if (may_group_thousands(text, row->separator)) {
        return reeve_sheet_fail(row, error,
                                "the %s \"%s\" could be thousands or a fraction; write it without "
                                "grouping, or add a decimal place",
                                what, text);
    }
    char *comma = strchr(text, ',');
    if (comma) {
        *comma = '.';
    }
    char *end = NULL;
    *value = strtod(text, &end);
    bool plain = field.length > 0 && strspn(text, "0123456789.+-eE") == field.length && !*end;
    return (plain && *value >= least && *value <= most) ||
           reeve_sheet_fail(row, error,
                            "the %s must be a plain number from %.15g to %.15g, not \"%.60s\"",
                            what, least, most, field.data);
}
