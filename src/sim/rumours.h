/* Simulated alerts: half of the attacks raise one, among nine false ones for each of those. */
#pragma once

#include "schedule/scheduler.h"
#include "sim/attacker.h"

typedef enum {
    REEVE_RUMOURS_NONE,
    REEVE_RUMOURS_MIXED,
    REEVE_RUMOURS_FALSE /* without the true ones */
} reeve_rumour_kind;

typedef struct {
    reeve_rumour_kind kind;
    reeve_attacker future; /* the same attacks, a few ticks ahead */
    reeve_attack *planned; /* true alerts to come */
    size_t planned_count;
    double false_owed;
    reeve_random random;
} reeve_rumours;

/* Free it whatever the result. */
REEVE_MUST_CHECK bool reeve_rumours_init(reeve_rumours *rumours, reeve_rumour_kind kind,
                                         const reeve_scenario *scenario, reeve_error *error);
void reeve_rumours_free(reeve_rumours *rumours);

/*
 * Raises the alerts of the attacker's tick. A true one comes 1 to 5 ticks before its attack, or
 * with it if the attacker adapts, as it then has no plan to betray.
 */
void reeve_rumours_spread(reeve_rumours *rumours, const reeve_attacker *attacker,
                          reeve_scheduler *scheduler);
