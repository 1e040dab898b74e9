/* What the daemon counts. Status, metrics and the charts all follow from this table. */
#pragma once

#include "filter/trainer.h"

/* X(identifier, name, meaning) */
#define REEVE_COUNTER_TABLE(X)                                                                     \
    X(REFUSED, "refused", "Requests kept from the site.")                                          \
    X(CHECKS, "checks", "Checks put to browsers.")                                                 \
    X(CHECKS_PASSED, "checks_passed", "Checks passed.")                                            \
    X(FORWARDED, "forwarded", "Requests through a proxy that nginx was not told to trust.")        \
    X(REPORTS, "reports", "Reports of visits received from nginx.")                                \
    X(DROPPED_REPORTS, "dropped_reports", "Reports lost while the daemon was away or behind.")     \
    X(REJECTED_BATCHES, "rejected_batches", "Messages from nginx in an unknown format.")           \
    X(LOST_WORKERS, "lost_workers", "Workers of nginx that crashed or were killed.")               \
    X(WANTED, "wanted_outcomes", "Stretches of a visit judged wanted.")                            \
    X(UNSURE, "unsure_outcomes", "Stretches of a visit judged neither way.")                       \
    X(UNWANTED, "unwanted_outcomes", "Stretches of a visit judged unwanted.")                      \
    X(BOTHERED, "bothered_outcomes", "Stretches judged wanted that met a check or a refusal.")     \
    X(UNSTORED, "unstored_outcomes", "Outcomes learnt from, but left out of the store and log.")   \
    X(CRAWLER_LOOKUPS, "crawler_lookups", "Addresses looked up in DNS to verify a crawler.")       \
    X(CRAWLER_IMPOSTORS, "crawler_impostors", "Lookups that did not bear the crawler's name out.") \
    X(PUBLICATIONS, "publications", "Models published.")

#define REEVE_COUNTER_ENUMERATOR(identifier, name, meaning) REEVE_COUNTER_##identifier,
typedef enum {
    REEVE_COUNTER_TABLE(REEVE_COUNTER_ENUMERATOR) REEVE_COUNTERS
} reeve_counter;

const char *reeve_counter_name(reeve_counter counter);
const char *reeve_counter_meaning(reeve_counter counter);

/* Since the daemon started. */
typedef struct {
    uint64_t requests[REEVE_POLICIES_MAX];
    uint64_t counts[REEVE_COUNTERS];
} reeve_totals;

void reeve_totals_add_batch(reeve_totals *totals, const reeve_batch *batch);
void reeve_totals_add_outcome(reeve_totals *totals, const reeve_outcome *outcome);
uint64_t reeve_totals_requests(const reeve_totals *totals);
