/* Small steps through a line of a log. Each consumes what it reads. */
#pragma once

#include <stdint.h>

#include "base/span.h"

static inline bool reeve_scan_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool reeve_scan_byte(reeve_span *rest, char byte)
{
    if (rest->length == 0 || rest->data[0] != byte) {
        return false;
    }
    *rest = reeve_span_after(*rest, 1);
    return true;
}

/* Reads up to `most` digits, at most 18; -1 if there are none. */
static inline int64_t reeve_scan_number(reeve_span *rest, size_t most)
{
    int64_t number = 0;
    size_t count = 0;
    for (; count < most && count < rest->length && reeve_scan_is_digit(rest->data[count]);
         count++) {
        number = number * 10 + (rest->data[count] - '0');
    }
    *rest = reeve_span_after(*rest, count);
    return count > 0 ? number : -1;
}

/* Reads a decimal fraction, if one follows, in thousandths. */
static inline int64_t reeve_scan_thousandths(reeve_span *rest)
{
    if (!reeve_scan_byte(rest, '.')) {
        return 0;
    }
    int64_t thousandths = 0;
    int64_t digit;
    for (int worth = 100; (digit = reeve_scan_number(rest, 1)) >= 0; worth /= 10) {
        thousandths += digit * worth;
    }
    return thousandths;
}

/* Reads up to the next quote that no backslash escapes, or else all. The quote stays. */
static inline reeve_span reeve_scan_quoted(reeve_span *rest)
{
    reeve_span text = *rest;
    for (size_t from = 0; from < rest->length;) {
        const char *quote = memchr(rest->data + from, '"', rest->length - from);
        if (!quote) {
            break;
        }
        const char *run = quote;
        while (run > rest->data && run[-1] == '\\') {
            run--;
        }
        from = (size_t)(quote - rest->data) + 1;
        if ((quote - run) % 2 == 0) {
            text.length = from - 1;
            break;
        }
    }
    *rest = reeve_span_after(*rest, text.length);
    return text;
}
