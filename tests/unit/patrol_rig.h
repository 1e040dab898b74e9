/* A scheduler driven as the live patrol drives it, with probes that hold their slots. */
#pragma once

#include "base/random.h"
#include "schedule/scheduler.h"

enum {
    RIG_MOST = 200
};

/* Set the first group of fields, then call rig_start. */
typedef struct {
    reeve_scheduler_settings settings;
    uint32_t durations[RIG_MOST];     /* ticks; 0 counts as 1 */
    double finding_chances[RIG_MOST]; /* a probe */
    double alert_chances[RIG_MOST];   /* a tick */
    double failure_chance;
    reeve_random random;

    reeve_scheduler *scheduler;
    uint32_t tick;
    uint32_t started[RIG_MOST], ends[RIG_MOST], probes[RIG_MOST];
    uint32_t longest_gap;
} rig;

void rig_start(rig *self);
void rig_run(rig *self, uint32_t ticks);

/* Replaces the scheduler by one with the current settings, through export and import. */
void rig_reload(rig *self, uint32_t components_before);

/* Zeroes `probes` and `longest_gap`. */
void rig_recount(rig *self);
