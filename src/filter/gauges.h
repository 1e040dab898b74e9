/* The terms of a cohort's gauges, and what cohort.c, alarms.c and sampling.c need of each other. */
#pragma once

#include <math.h>

#include "filter/cohort.h"

static const struct {
    float threshold;
    reeve_time half_life;
    reeve_time norm_memory;
    float checks;        /* bought by each further threshold's worth */
    bool becomes_normal; /* if it lasts: a busy site's ordinary load must not stay an alarm */
} reeve_gauges[REEVE_GAUGES] = {
    [REEVE_GAUGE_HARM] = {115, 30 * REEVE_MINUTE, 12 * REEVE_HOUR, 0, false},
    [REEVE_GAUGE_OFFENCE] = {115, 2 * REEVE_MINUTE, 12 * REEVE_HOUR, 0, false},
    [REEVE_GAUGE_TRAWL] = {200, 5 * REEVE_MINUTE, 6 * REEVE_HOUR, 0, true},
    [REEVE_GAUGE_FLOOD] = {350, REEVE_MINUTE, 6 * REEVE_HOUR, 0, true},
    [REEVE_GAUGE_SURGE] = {900, REEVE_MINUTE, REEVE_HOUR, 0, true},
    /* Their norm is the level that passed checks have explained, and only fades. */
    [REEVE_GAUGE_DOUBT] = {150, 30 * REEVE_MINUTE, 12 * REEVE_HOUR, 8, false},
    [REEVE_GAUGE_CROWD] = {100, 30 * REEVE_MINUTE, 12 * REEVE_HOUR, 0.125F, false},
};

static const float reeve_times_the_norm = 3;
static const float reeve_threshold_when_expected = 0.15F;

/* Scanners that come minutes apart let an alarm lapse, so this many make a cohort wary. */
static const float reeve_probers_when_wary = 4;

static inline float reeve_fading(reeve_time elapsed, reeve_time half_life)
{
    return exp2f(-(float)elapsed / (float)half_life);
}

static inline float reeve_cohort_threshold(const reeve_cohort *cohort, reeve_gauge gauge)
{
    float share = cohort->expects_abuse >> gauge & 1 ? reeve_threshold_when_expected : 1;
    return fmaxf(share * reeve_gauges[gauge].threshold,
                 reeve_times_the_norm * cohort->norms[gauge]);
}

/* The share of its threshold that `amount` is. */
static inline float reeve_gauge_share(reeve_gauge gauge, float amount)
{
    return amount / reeve_gauges[gauge].threshold;
}

/* alarms.c: true if an alarm or wariness began or ended. */
bool reeve_cohort_review_alarm(reeve_cohort *cohort, reeve_time now);

/* sampling.c: the second is true if a grant began or ended. */
void reeve_cohort_earn_checks(reeve_cohort *cohort, const reeve_judgement *judgement,
                              reeve_time began, reeve_time now);
bool reeve_cohort_review_grant(reeve_cohort *cohort, reeve_time now);
bool reeve_cohort_aims_checks(const reeve_cohort *cohort, reeve_time now);
