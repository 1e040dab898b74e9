/*
 * Verifies crawlers by forward-confirmed reverse DNS: the address has a name within one of the
 * crawler's domains, and that name leads back to the address.
 */
#pragma once

#include <event2/event.h>

#include "config/config.h"
#include "daemon/counters.h"
#include "daemon/trouble.h"

enum {
    REEVE_CRAWLERS_VERIFIED_MAX = 8192
};

typedef struct reeve_crawlers reeve_crawlers;

reeve_crawlers *reeve_crawlers_new(struct event_base *events, reeve_totals *totals,
                                   reeve_troubles *troubles);
void reeve_crawlers_free(reeve_crawlers *crawlers);

/* Borrows `config` until the next call. What was verified for an unchanged crawler stays. */
void reeve_crawlers_configure(reeve_crawlers *crawlers, const reeve_config *config);

/* Starts a lookup if the agent names a crawler, the answer is not known, and the rate allows. */
void reeve_crawlers_consider(reeve_crawlers *crawlers, const reeve_context *context,
                             reeve_time now);

/* Call a few times a second. True if the verified addresses changed since the last call. */
bool reeve_crawlers_tick(reeve_crawlers *crawlers, reeve_time now);

/* Writes a rule for each verified address, and returns how many. */
size_t reeve_crawlers_rules(const reeve_crawlers *crawlers,
                            reeve_network_rule rules[REEVE_CRAWLERS_VERIFIED_MAX]);
