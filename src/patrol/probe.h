/* The three kinds of probe. None of them changes anything. */
#pragma once

#include "patrol/errand.h"
#include "patrol/findings.h"
#include "patrol/settings.h"

/* What `files` and `page` compare. They run inside a child, as the component's user. */
typedef struct {
    const reeve_config_component *settings;
    const char *target;      /* a folder or a URL */
    json_t *baseline;        /* NULL if there is none yet */
    const json_t *checksums; /* may be NULL */
} reeve_comparison;

void reeve_probe_files(const reeve_comparison *comparison, reeve_findings *findings);
void reeve_probe_page(const reeve_comparison *comparison, reeve_findings *findings);

/* The part of the page probe that follows the download. */
void reeve_probe_markup(const reeve_comparison *comparison, reeve_span html,
                        reeve_findings *findings);

/* Reads the result of a command by its convention. `path` is the component's, or NULL. */
void reeve_probe_command(const reeve_config_command *command, const char *path,
                         const reeve_errand_result *result, reeve_findings *findings);

/* Closed by NULL. */
extern const char *const reeve_convention_names[];
