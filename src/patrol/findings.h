/* What one probe saw. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "system/pool.h"

typedef struct {
    const char *kind;
    const char *subject;
    const char *identity; /* equal for the same change, on any component at any time */
} reeve_finding;

typedef struct {
    reeve_pool *pool;
    REEVE_LIST(reeve_finding) list;
    reeve_error trouble; /* why the probe could not see everything; empty if it could */
    const char *note;    /* worth showing, but no finding; may be NULL */
    json_t *survey;      /* the state seen, if it is fit to be a baseline and is not that already */
} reeve_findings;

/* Copies the texts. A NULL identity stands for the subject. */
void reeve_findings_add(reeve_findings *findings, const char *kind, const char *subject,
                        const char *identity);

/* `{state, note, count, fingerprint, findings: [{kind, subject}]}`; it sorts the list. */
json_t *reeve_findings_summarise(reeve_findings *findings);
