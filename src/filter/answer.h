/* The response that the filter itself sends, for every action but REEVE_ACTION_PROCEED. */
#pragma once

#include "filter/filter.h"

enum {
    REEVE_ANSWER_HEADERS_MAX = 11
};

/* The spans point into the caller's buffer or to constants. */
typedef struct {
    unsigned status;
    reeve_span content_type, body;
    reeve_header headers[REEVE_ANSWER_HEADERS_MAX];
    size_t header_count;
} reeve_answer;

/*
 * Builds the answer in `buffer` and returns the bytes that it needs. If that is more than
 * `capacity`, the answer is unusable: call again with a buffer of that size.
 */
size_t reeve_answer_build(const reeve_filter *filter, const reeve_request *request,
                          const reeve_decision *decision, char *buffer, size_t capacity,
                          reeve_answer *answer);
