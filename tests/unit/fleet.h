/* A scheduler driven as the live patrol drives it, with probes that hold their slots. */
#pragma once

#include "base/random.h"
#include "schedule/scheduler.h"

enum {
    FLEET_MOST = 200
};

/* Set the first group of fields, then call fleet_start. */
typedef struct {
    reeve_scheduler_settings settings;
    uint32_t durations[FLEET_MOST];     /* ticks; 0 counts as 1 */
    double finding_chances[FLEET_MOST]; /* a probe */
    double alert_chances[FLEET_MOST];   /* a tick */
    double failure_chance;
    reeve_random random;

    reeve_scheduler *scheduler;
    uint32_t tick;
    uint32_t started[FLEET_MOST], ends[FLEET_MOST], probes[FLEET_MOST];
    uint32_t longest_gap;
} fleet;

void fleet_start(fleet *self);
void fleet_run(fleet *self, uint32_t ticks);

/* Replaces the scheduler by one with the current settings, through export and import. */
void fleet_reload(fleet *self, uint32_t components_before);

/* Zeroes `probes` and `longest_gap`. */
void fleet_recount(fleet *self);
