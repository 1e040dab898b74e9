/* Sorts the site's responses by what they mean for the visit that asked. */
#pragma once

#include "filter/request.h"

typedef enum {
    REEVE_SORT_PAGE,
    REEVE_SORT_MEDIA,
    REEVE_SORT_STORED_FILE,
    REEVE_SORT_DATA, /* generated, or an error of the site's own */
    REEVE_SORT_REDIRECT,
    REEVE_SORT_MISS,
    REEVE_SORT_REJECTION, /* of a write or of credentials */
    REEVE_SORT_SUBMITTED, /* an empty answer to what may be a post of a person's */
    REEVE_SORT_EMPTY
} reeve_sort;

reeve_sort reeve_response_sort(const reeve_context *context, const reeve_response *response);

/* Whether a write with that body and that answer could be a password guess or a spam post. */
bool reeve_write_is_guess_like(const reeve_context *context, reeve_span type, int64_t length,
                               reeve_sort sort);

/* By how many bytes a compressed page with a token in it differs from one answer to the next. */
uint32_t reeve_page_length_slack(int64_t length);
