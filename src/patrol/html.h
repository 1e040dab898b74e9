/*
 * Parses HTML within limits. Gumbo has none of its own, and takes quadratic time or memory over
 * deep nesting, many attributes, and formatting elements that it must keep opening again.
 */
#pragma once

#include <gumbo.h>
#include <sys/queue.h>

#include "base/error.h"
#include "base/span.h"

typedef struct {
    const GumboElement *root;
    LIST_HEAD(, reeve_html_block) blocks; /* all that Gumbo holds, the newest first */
} reeve_html;

/* False if the text is past a limit, which the error names. Either way, free the result. */
REEVE_MUST_CHECK bool reeve_html_parse(reeve_span text, reeve_html *html, reeve_error *error);
void reeve_html_free(reeve_html *html);

/* NULL if the node is text or a comment. */
const GumboElement *reeve_html_element(const GumboNode *node);
