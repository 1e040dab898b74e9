/* Borrowed runs of bytes, which need not end in NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#define REEVE_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define REEVE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define REEVE_MAX(a, b) ((a) > (b) ? (a) : (b))
#define REEVE_STEP_UP(counter, most) ((counter) < (most) ? (void)(counter)++ : (void)0)
#define REEVE_TEXT_IS_CLOSED(array) (memchr(array, '\0', sizeof(array)) != NULL)
#define REEVE_MUST_CHECK __attribute__((warn_unused_result))

/* `data` may be NULL when `length` is 0. */
typedef struct {
    const char *data;
    size_t length;
} reeve_span;

#define REEVE_SPAN(literal) ((reeve_span){"" literal, sizeof(literal) - 1})

static inline reeve_span reeve_span_of(const char *text)
{
    return (reeve_span){text, strlen(text)};
}

static inline bool reeve_span_starts(reeve_span span, reeve_span prefix)
{
    return span.length >= prefix.length &&
           (prefix.length == 0 || memcmp(span.data, prefix.data, prefix.length) == 0);
}

static inline bool reeve_span_equals(reeve_span a, reeve_span b)
{
    return a.length == b.length && reeve_span_starts(a, b);
}

/* What is left after the first `count` bytes. */
static inline reeve_span reeve_span_after(reeve_span span, size_t count)
{
    return count < span.length ? (reeve_span){span.data + count, span.length - count}
                               : (reeve_span){"", 0};
}

/* The first byte settles most comparisons without a call. */
static inline bool reeve_span_starts_caseless(reeve_span span, reeve_span prefix)
{
    return span.length >= prefix.length &&
           (prefix.length == 0 || ((span.data[0] | 0x20) == (prefix.data[0] | 0x20) &&
                                   strncasecmp(span.data, prefix.data, prefix.length) == 0));
}

static inline bool reeve_span_equals_caseless(reeve_span a, reeve_span b)
{
    return a.length == b.length && reeve_span_starts_caseless(a, b);
}

bool reeve_span_contains(reeve_span span, reeve_span part);

/* Removes and returns what precedes the first `separator`, or everything if there is none. */
static inline reeve_span reeve_span_cut(reeve_span *rest, char separator)
{
    const char *end = rest->length > 0 ? memchr(rest->data, separator, rest->length) : NULL;
    reeve_span head = {rest->data, end ? (size_t)(end - rest->data) : rest->length};
    *rest = reeve_span_after(*rest, head.length + 1);
    return head;
}

/* Without leading and trailing spaces and tabs. */
reeve_span reeve_span_trim(reeve_span span);

/* Copies as much as fits in `size` bytes with a closing NUL. */
void reeve_span_copy(reeve_span span, char *text, size_t size);
