/* Surveys an HTML page for what ordinary changes of content leave alone. */
#pragma once

#include <jansson.h>

#include "patrol/settings.h"

/*
 * An object of objects. `items` maps the identity of each script, frame, form target and outbound
 * link to its `[kind, subject]`; the keys of `title`, `text` and `layout` are words and elements.
 * NULL if the page is past a limit of html.h.
 */
json_t *reeve_markup_survey(reeve_span text, const char *url,
                            const reeve_config_component *settings, reeve_error *error);
