/* Which site a line of a log belongs to. */
#pragma once

#include "config/config.h"
#include "logs/entry.h"

/* Starts zeroed, but for the first two. */
typedef struct {
    const char *only;           /* every line's site, or NULL */
    const reeve_config *config; /* may be NULL */
    char host[REEVE_SITE_SIZE]; /* the last that was looked up */
    const char *site;
} reeve_sites;

/*
 * The configured site that has the line's host as a name, or with no such sites the host itself.
 * Empty for the default site. Valid until the next call.
 */
reeve_span reeve_sites_find(reeve_sites *sites, const reeve_entry *entry);
