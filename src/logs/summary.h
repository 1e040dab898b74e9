/* A replay's summary, shown in a terminal or as a page. */
#pragma once

#include <stdio.h>

#include "logs/figures.h"
#include "system/json.h"

#define REEVE_REPLAY_CAVEAT                                                                       \
    "These are estimates. A log has no headers or cookies and nobody in it answered a check, so " \
    "what it does not show counts against nobody, and refused clients go on as if they were not."

void reeve_summary_print(const json_t *summary, FILE *out);

/* One HTML page that needs no script and loads nothing. */
void reeve_summary_write_page(const json_t *summary, FILE *out);

/* A member of a part of the summary, as a count and as a share of another. */
static inline reeve_figure reeve_summary_count(const json_t *part, const char *key)
{
    return reeve_figure_count(reeve_json_get_integer(part, key));
}

static inline reeve_figure reeve_summary_share(const json_t *part, const json_t *whole,
                                               const char *key)
{
    return reeve_figure_share(reeve_json_get_integer(part, key),
                              reeve_json_get_integer(whole, key));
}

static inline reeve_figure reeve_summary_restricted(const json_t *part)
{
    return reeve_figure_share(reeve_json_get_integer(part, "restricted"),
                              reeve_json_get_integer(part, "requests"));
}
