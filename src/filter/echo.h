/*
 * What the nodes of a fleet tell each other of a visit, so that it is one visit wherever its next
 * request lands. An echo holds keyed hashes and numbers, for which every bit pattern is harmless.
 */
#pragma once

#include "filter/conduct.h"

/* How long an echo takes to reach every node, at most: the sender's timer, and the receiver's. */
#define REEVE_ECHO_DELAY ((reeve_time)300)
#define REEVE_ECHO_LIFETIME (10 * REEVE_SECOND)

/* For so long, a visit's first page may yet turn out to have come from another node. */
#define REEVE_NEW_VISIT_AGE (3 * REEVE_SECOND)
/* For so long after assets outran their page's check, a site's checks wait for their echo. */
#define REEVE_ORPHANS_REMEMBERED (5 * REEVE_MINUTE)

enum {
    REEVE_ECHO_BEACON_OFFERED = 1,
    REEVE_ECHO_BEACON_FETCHED = 2,
    REEVE_ECHO_PROBATION = 4,
    REEVE_ECHO_CLEARED = 8,
    REEVE_ECHO_CRAWLER = 16,
    REEVE_ECHO_INDUCED = 32,
    REEVE_ECHO_FORWARDED = 64,
    REEVE_ECHO_ASKED_FOR_CREDENTIALS = 128
};

/* What one request did, which every node must apply once. */
typedef struct {
    float to_visit[REEVE_STRAINS], to_address[REEVE_STRAINS];
    uint32_t flags;
    uint32_t page; /* the target that it read, or 0 */
} reeve_deeds;

typedef struct {
    uint64_t visit, address, site;
    uint32_t shape;
    reeve_second heard; /* set by the daemon that hands it to nginx */
    reeve_deeds deeds;

    /* The visit's state, as in reeve_visit. Applying it twice changes nothing. */
    uint32_t partner_target;
    uint64_t partner, told_targets, told_last;
    reeve_second partnered_at, record_since, member_at, paged_at, sandboxed_at, spared_at;
    reeve_second admitted_at, told_from, checked_at;
    uint32_t last_answer;
    uint16_t last_form, last_target;
    uint16_t record_ms, habit, challenged_folder, admitted_requests;
    uint8_t admitted_kind, admitted_on_return, tries, successes, misses;
    uint8_t loaded_assets, just_missed, fetched_pages, guesses, owes_check;
    uint8_t same_answers, fetched_beacon, assets_early;
} reeve_echo;

/* Moves its moments to a clock that is that far ahead of its sender's. */
void reeve_echo_shift(reeve_echo *echo, reeve_time lead);

enum {
    REEVE_BATCH_ECHOES_MAX = 128,
    REEVE_ECHO_FORMAT = 0x50524801,
    REEVE_ECHO_RING_CAPACITY = 16384
};

/* One datagram to the daemon. It is sent only as far as its last echo. */
typedef struct {
    uint32_t format;
    uint32_t count;
    reeve_echo echoes[REEVE_BATCH_ECHOES_MAX];
} reeve_echo_batch;

static inline size_t reeve_echo_batch_size(const reeve_echo_batch *batch)
{
    return offsetof(reeve_echo_batch, echoes) + batch->count * sizeof(reeve_echo);
}

/* The file in which the daemon hands nginx the other nodes' echoes. `next` is written last. */
typedef struct {
    uint64_t format;
    uint64_t next; /* echo number n is in place n % REEVE_ECHO_RING_CAPACITY */
} reeve_echo_ring;

static inline size_t reeve_echo_ring_offset(uint64_t number)
{
    return sizeof(reeve_echo_ring) + number % REEVE_ECHO_RING_CAPACITY * sizeof(reeve_echo);
}
