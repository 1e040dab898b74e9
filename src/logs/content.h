/* What a URL most likely holds, since a log seldom gives the type of a response. */
#pragma once

#include "base/span.h"

typedef enum {
    REEVE_CONTENT_PAGE,
    REEVE_CONTENT_CODE, /* style sheets, scripts and fonts, which other sites seldom borrow */
    REEVE_CONTENT_MEDIA,
    REEVE_CONTENT_DATA,
    REEVE_CONTENT_FILE,
    REEVE_CONTENTS
} reeve_content;

reeve_content reeve_content_guess(reeve_span path);

bool reeve_content_is_feed(reeve_span path, reeve_span query);

/* For what a page loads without a telling extension. */
bool reeve_content_names_picture(reeve_span path);

/* Whether a write to the path most likely holds a password. */
bool reeve_content_takes_password(reeve_span path, reeve_span query, bool refused);

static inline bool reeve_content_is_asset(reeve_content content)
{
    return content == REEVE_CONTENT_CODE || content == REEVE_CONTENT_MEDIA;
}
