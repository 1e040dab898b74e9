/*
 * Runs one scheduler against one scenario, with perfect and instant probes. In each tick probes
 * are chosen, attacks land, the probes find and fix, and whatever is still abnormal is charged.
 */
#pragma once

#include "sim/rumours.h"

typedef struct {
    const char *scheduler;
    reeve_rumour_kind alerts;
    bool live; /* keeps the deadline; without this, only the default does */
} reeve_patrol_choice;

typedef struct {
    double cost;
    uint64_t attacks, findings;
    /* The most ticks from a component's probe to its next, or from the start or to the end. */
    uint32_t longest_gap;
    uint32_t deadline;
} reeve_patrol_score;

/* Takes a completed scenario. */
REEVE_MUST_CHECK bool reeve_patrol_simulate(const reeve_scenario *scenario,
                                            reeve_patrol_choice choice, reeve_patrol_score *score,
                                            reeve_error *error);
