/*
 * Chooses which of N components the patrol probes in each tick, with K slots to probe in.
 *
 * Components are numbered from 0. The set is fixed: when it changes, or after a restart, create a
 * new scheduler and import what the old one exported.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/span.h"

enum {
    REEVE_SCHEDULER_COMPONENTS_MAX = 10000000,
    REEVE_SCHEDULER_FACTS_MAX = 32
};

/* Only the ratios of costs matter. */
#define REEVE_SCHEDULER_COST_LEAST 1e-9
#define REEVE_SCHEDULER_COST_MOST 1e9

/* In place of a component: what was learnt about all of them together. */
#define REEVE_SCHEDULER_SHARED UINT32_MAX

typedef struct reeve_scheduler reeve_scheduler;

/* Zero is the default of every field but `components` and `budget`. */
typedef struct {
    const char *name; /* "default", "round-robin", "cse", "cse-equal", "cse-weak", ... */
    uint32_t components;
    uint32_t budget; /* K; more than `components` counts as `components` */
    uint32_t cycle;  /* in a fleet, the ticks in which its slots suffice for a round; see deal.h */
    const double *costs;   /* of one tick of each component being abnormal; copied; NULL for 1 */
    uint64_t seed;         /* secret when live, so that probes cannot be foreseen */
    uint32_t probe_ticks;  /* the most ticks that a probe may hold its slot: its time-out */
    bool without_deadline; /* for simulating the policies as published */
    double exponent;     /* CSE: the genie switches T^exponent times; cse-weak explores so often */
    const double *rates; /* whittle: the true chances of attack a tick; borrowed, may change */
} reeve_scheduler_settings;

typedef enum {
    REEVE_OUTCOME_CLEAN,   /* also an incident that is open already and has not changed */
    REEVE_OUTCOME_FINDING, /* something new */
    REEVE_OUTCOME_UNKNOWN  /* the probe failed: it counts for the deadline, and teaches nothing */
} reeve_probe_outcome;

/* Whether the deadline is being kept. Waits are ticks since a component's last probe started. */
typedef struct {
    uint32_t deadline; /* 2 * ceil(N / K) ticks */
    uint32_t longest_wait;
    uint32_t overdue;       /* components that will be probed later than their deadline */
    uint32_t slowest_probe; /* ticks */
    double load;            /* the share of the budget that the deadline alone needs */
    bool keepable;          /* false if probes are too slow for the budget */
} reeve_scheduler_status;

/* One learnt number. Names are static strings and stay the same between versions. */
typedef struct {
    const char *name;
    double value;
} reeve_scheduler_fact;

/* Whether `name` can run live; if not, the error lists those that can. */
REEVE_MUST_CHECK bool reeve_scheduler_check_name(const char *name, reeve_error *error);

/* NULL, with the error set, for bad settings or lack of memory. */
reeve_scheduler *reeve_scheduler_create(const reeve_scheduler_settings *settings,
                                        reeve_error *error);
void reeve_scheduler_destroy(reeve_scheduler *scheduler);

/*
 * Begins the next tick, and writes at most min(`slots`, K) components to `chosen`. Call it once
 * every tick, also when no slot is free. Each one chosen is in flight, and is not chosen again,
 * until it is reported.
 */
uint32_t reeve_scheduler_choose(reeve_scheduler *scheduler, uint32_t slots, uint32_t *chosen);

/*
 * Puts a component in flight out of turn: an operator asked for it, or its probe was running
 * when this scheduler replaced another. False if it is in flight already.
 */
bool reeve_scheduler_claim(reeve_scheduler *scheduler, uint32_t component);

/* Ends a flight, in the same tick or any later one. Ignored for a component that is not in one. */
void reeve_scheduler_report(reeve_scheduler *scheduler, uint32_t component,
                            reeve_probe_outcome outcome);

/* The filter saw the component under fire. Several alerts in one tick count as one. */
void reeve_scheduler_alert(reeve_scheduler *scheduler, uint32_t component);

/* Takes time in proportion to N. */
reeve_scheduler_status reeve_scheduler_get_status(const reeve_scheduler *scheduler);

/*
 * Writes what is known of one component, or of REEVE_SCHEDULER_SHARED, and returns how many facts
 * that is. A component's "wait" grows every tick; its other facts change with reports and alerts.
 */
size_t reeve_scheduler_export(const reeve_scheduler *scheduler, uint32_t component,
                              reeve_scheduler_fact facts[REEVE_SCHEDULER_FACTS_MAX]);

/*
 * Restores one fact, in any order, before the first choice or claim. Unknown names and
 * impossible values are ignored, so facts may come from another scheduler, N or K.
 */
void reeve_scheduler_import(reeve_scheduler *scheduler, uint32_t component,
                            reeve_scheduler_fact fact);
