#include "base/span.h"

#include <strings.h>

bool reeve_span_starts_caseless(reeve_span span, reeve_span prefix)
{
    return span.length >= prefix.length &&
           (prefix.length == 0 || strncasecmp(span.data, prefix.data, prefix.length) == 0);
}

bool reeve_span_equals_caseless(reeve_span a, reeve_span b)
{
    return a.length == b.length && reeve_span_starts_caseless(a, b);
}

bool reeve_span_contains(reeve_span span, reeve_span part)
{
    return span.length > 0 && memmem(span.data, span.length, part.data, part.length) != NULL;
}

reeve_span reeve_span_cut(reeve_span *rest, char separator)
{
    const char *end = rest->length > 0 ? memchr(rest->data, separator, rest->length) : NULL;
    reeve_span head = {rest->data, end ? (size_t)(end - rest->data) : rest->length};
    *rest = reeve_span_after(*rest, head.length + 1);
    return head;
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
