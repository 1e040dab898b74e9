/* What nginx tells the daemon: reports of what visits did, which add up in any order. */
#pragma once

#include "filter/context.h"

/* X(identifier, stored name, meaning) */
#define REEVE_SIGN_TABLE(X)                                                                   \
    X(REQUESTS, "requests", "requests")                                                       \
    X(RESTRICTED, "restricted", "requests under a policy other than pass")                    \
    X(REFUSED, "refused", "requests kept from the site")                                      \
    X(PAGES, "pages", "HTML pages served")                                                    \
    X(ASSETS, "assets", "requests that followed from a page")                                 \
    X(DATA, "data", "generated answers other than pages")                                     \
    X(FILES, "files", "stored files served")                                                  \
    X(MISSES, "misses", "requests for what is not there")                                     \
    X(WRITES, "writes", "writes that reached the site")                                       \
    X(BLIND_WRITES, "blind_writes", "writes like guesses or spam, from no confirmed browser") \
    X(BEACONS_OFFERED, "beacons_offered", "pages that asked the browser to fetch the beacon") \
    X(BEACONS_FETCHED, "beacons_fetched", "fetches of the beacon")                            \
    X(CHECKS, "checks", "checks met")                                                         \
    X(CHECKS_BEGUN, "checks_begun", "fetches of the check's script")                          \
    X(SOLVED, "solved", "checks passed by proof of work")                                     \
    X(QUEUED, "queued", "passed checks that had to wait for a clearance")                     \
    X(WAITED, "waited", "checks passed by waiting")                                           \
    X(OFFENCES, "offences", "blocks earned by the visit's or its address's own conduct")      \
    X(ORIGIN_MS, "origin_ms", "milliseconds that the site spent answering")

#define REEVE_SIGN_ENUMERATOR(identifier, name, meaning) REEVE_SIGN_##identifier,
typedef enum {
    REEVE_SIGN_TABLE(REEVE_SIGN_ENUMERATOR) REEVE_SIGNS
} reeve_sign;

const char *reeve_sign_name(reeve_sign sign);
const char *reeve_sign_meaning(reeve_sign sign);

typedef struct {
    uint32_t counts[REEVE_SIGNS];
} reeve_tally;

static inline bool reeve_tally_passed_check(const reeve_tally *tally)
{
    return tally->counts[REEVE_SIGN_SOLVED] > 0 || tally->counts[REEVE_SIGN_WAITED] > 0;
}

void reeve_tally_add(reeve_tally *sum, const reeve_tally *part);

/* What one visit did since its last report, with the context of its latest request. */
typedef struct {
    uint64_t visit;
    uint64_t record; /* if not 0, the key under which it has earned standing */
    reeve_time time;
    reeve_context context;
    reeve_tally tally;
    uint8_t policy;  /* as chosen */
    uint8_t applied; /* pass when observing */
    uint8_t reason;
    uint8_t unreported; /* how many more visits like it, refused in a flood, it stands for */
} reeve_report;

/* Exact totals, which reports are not: those may lag or be dropped. */
typedef struct {
    uint64_t requests[REEVE_POLICIES_MAX]; /* by the policy chosen */
    uint64_t refused;                      /* kept from the site */
    uint64_t checks, checks_passed;
    uint64_t forwarded;       /* requests through a proxy that nginx was not told to trust */
    uint64_t dropped_reports; /* the daemon was away or behind */
    uint64_t lost_workers;    /* of nginx, which crashed or were killed */
} reeve_counters;

enum {
    REEVE_BATCH_REPORTS_MAX = 64,
    REEVE_BATCH_FORMAT = 0x50524502
};

/* A worker with nothing to tell sends an empty batch this often, so that its silence means
 * something. */
#define REEVE_GREETING_INTERVAL (5 * REEVE_SECOND)

/* One datagram. It is sent only as far as its last report. */
typedef struct {
    uint32_t format;
    uint32_t report_count;
    reeve_counters counters; /* since the last batch */
    reeve_report reports[REEVE_BATCH_REPORTS_MAX];
} reeve_batch;

size_t reeve_batch_size(const reeve_batch *batch);
bool reeve_batch_is_empty(const reeve_batch *batch);

/* Whether the first `size` bytes of `batch` are a well-formed batch of this format. */
REEVE_MUST_CHECK bool reeve_batch_is_valid(const reeve_batch *batch, size_t size);
