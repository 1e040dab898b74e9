/* The last text that was parsed: lines in a row often share their second or their client. */
#pragma once

#include "base/span.h"

/* Starts zeroed. */
typedef struct {
    size_t length;
    char text[48];
} reeve_memo;

static inline bool reeve_memo_holds(const reeve_memo *memo, reeve_span text)
{
    return text.length > 0 && reeve_span_equals(text, (reeve_span){memo->text, memo->length});
}

static inline void reeve_memo_keep(reeve_memo *memo, reeve_span text)
{
    memo->length = text.length <= sizeof memo->text ? text.length : 0;
    if (memo->length > 0) {
        memcpy(memo->text, text.data, memo->length);
    }
}
