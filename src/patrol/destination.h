/* Where a reference in a page leads, as a browser would read it. */
#pragma once

#include "config/config.h"

typedef struct {
    bool is_web; /* if not, `text` starts with a scheme such as javascript: */
    bool is_own; /* on the page's host, with or without www */
    bool is_trusted;
    const char *host, *path, *text;
} reeve_destination;

reeve_destination reeve_destination_of(const char *reference, const char *url,
                                       const reeve_texts *trusted_hosts, reeve_pool *pool);
