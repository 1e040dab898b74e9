#include "base/span.h"

enum {
    SHORT_PART = 16 /* bytes, below which memmem takes longer to prepare than to search */
};

bool reeve_span_contains(reeve_span span, reeve_span part)
{
    if (part.length == 0 || part.length > SHORT_PART) {
        return span.length > 0 && memmem(span.data, span.length, part.data, part.length) != NULL;
    }
    while (span.length >= part.length) {
        const char *start = memchr(span.data, part.data[0], span.length - part.length + 1);
        if (!start || memcmp(start, part.data, part.length) == 0) {
            return start != NULL;
        }
        span = reeve_span_after(span, (size_t)(start + 1 - span.data));
    }
    return false;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

reeve_span reeve_span_trim(reeve_span span)
{
    while (span.length > 0 && is_blank(span.data[0])) {
        span = reeve_span_after(span, 1);
    }
    while (span.length > 0 && is_blank(span.data[span.length - 1])) {
        span.length--;
    }
    return span;
}

void reeve_span_copy(reeve_span span, char *text, size_t size)
{
    size_t length = REEVE_MIN(span.length, size - 1);
    if (length > 0) {
        memcpy(text, span.data, length);
    }
    text[length] = '\0';
}
