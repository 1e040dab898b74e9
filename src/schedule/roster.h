/* The components in the order of their last probes, and what the deadline asks of that order. */
#pragma once

#include "schedule/scheduler.h"

#define REEVE_NO_COMPONENT UINT32_MAX

typedef struct {
    uint32_t older, newer; /* neighbours in the order */
    uint32_t started;      /* the tick of its last probe; differences survive wrapping */
    float cost;
    uint16_t duration; /* ticks that its probe is expected to hold a slot; at least 1 */
    bool in_flight;
} reeve_roster_entry;

typedef struct {
    reeve_roster_entry *entries;
    uint32_t count, budget;
    uint32_t cycle; /* ticks that round-robin takes: ceil(N / K) */
    uint32_t oldest, newest;
    uint32_t flying; /* how many are in flight */
    /* For looking ahead, in slot-ticks: */
    uint64_t *work; /* of the components last started in each tick since a deadline ago; a ring */
    uint64_t flying_work;
    uint32_t slowest, slowest_before; /* durations seen in this deadline's span, and the last */
    uint64_t tick;                    /* the first is 1 */
} reeve_roster;

REEVE_MUST_CHECK bool reeve_roster_init(reeve_roster *roster,
                                        const reeve_scheduler_settings *settings);
void reeve_roster_free(reeve_roster *roster);

/* Orders the entries, once, after their waits have been restored. `scratch` holds N. */
void reeve_roster_arrange(reeve_roster *roster, uint32_t *scratch);

void reeve_roster_begin_tick(reeve_roster *roster);
void reeve_roster_start(reeve_roster *roster, uint32_t component);
void reeve_roster_finish(reeve_roster *roster, uint32_t component);

/* The one that has waited longest and is not in flight, or REEVE_NO_COMPONENT. */
uint32_t reeve_roster_oldest_idle(const reeve_roster *roster);

static inline uint32_t reeve_roster_wait(const reeve_roster *roster, uint32_t component)
{
    return (uint32_t)roster->tick - roster->entries[component].started;
}

/* The share of a cycle until round-robin would come to the component; below 0 if it is late. */
static inline double reeve_roster_cycle_left(const reeve_roster *roster, uint32_t component)
{
    return 1 - (double)reeve_roster_wait(roster, component) / roster->cycle;
}

static inline uint32_t reeve_roster_deadline(const reeve_roster *roster)
{
    return 2 * roster->cycle;
}

/*
 * The slot-ticks that may go to probes out of order, if everything is still to start within
 * `deadline` ticks of its last start. Takes time in proportion to N / K.
 */
int64_t reeve_roster_spare(const reeve_roster *roster, uint32_t deadline);

reeve_scheduler_status reeve_roster_status(const reeve_roster *roster);
