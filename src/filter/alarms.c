/* When a cohort's alarm and its wariness begin and end, and what the operator is told of why. */
#include "filter/gauges.h"

#define QUIET_BEFORE_CALM (170 * REEVE_SECOND)
#define QUIET_TO_COUNT (5 * REEVE_SECOND)
#define LULL_MAX (15 * REEVE_MINUTE)

/* Abuse has ended when its pressure falls to one share of its peak and stays below another. */
static const float quiet_share = 0.15F;
static const float resumed_share = 0.35F;

static bool consider_alarm(reeve_cohort *cohort, reeve_time now)
{
    for (int gauge = 0; gauge < REEVE_ALARM_GAUGES; gauge++) {
        if (cohort->levels[gauge] >= reeve_cohort_threshold(cohort, gauge)) {
            reeve_time lull = now - cohort->quiet_since;
            cohort->lull = lull < LULL_MAX ? lull : 0;
            cohort->alarmed_since = now;
            cohort->quiet_since = now;
            cohort->cause = gauge;
            cohort->onset = cohort->onsets[gauge];
            cohort->peak_pressure = cohort->pressure;
            cohort->checks_earned = 0;
            return true;
        }
    }
    return false;
}

bool reeve_cohort_is_quiet(const reeve_cohort *cohort)
{
    return cohort->pressure <= quiet_share * cohort->peak_pressure;
}

static bool consider_calm(reeve_cohort *cohort, reeve_time now)
{
    if (cohort->levels[REEVE_GAUGE_HARM] >= reeve_cohort_threshold(cohort, REEVE_GAUGE_HARM)) {
        cohort->cause = REEVE_GAUGE_HARM;
    }
    reeve_gauge cause = cohort->cause;
    bool normal = reeve_gauges[cause].becomes_normal &&
                  cohort->levels[cause] < reeve_cohort_threshold(cohort, cause) / 2;
    bool was_quiet = now - cohort->quiet_since > QUIET_TO_COUNT;
    bool quiet = was_quiet ? cohort->pressure <= resumed_share * cohort->peak_pressure
                           : reeve_cohort_is_quiet(cohort);
    if ((!normal && !quiet) || now < cohort->quiet_since) {
        cohort->quiet_since = now;
    }
    /* Abuse that goes round its disguises will be back, as long as the site sees any of them. */
    bool awaited = now - cohort->quiet_since < 2 * cohort->lull && now >= cohort->fought_at &&
                   now - cohort->fought_at < QUIET_BEFORE_CALM;
    if (now - cohort->quiet_since < QUIET_BEFORE_CALM || awaited) {
        return false;
    }
    cohort->alarmed_since = 0;
    cohort->checks_earned = 0;
    /* Some is kept, so that abuse which pauses is caught sooner when it resumes. */
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        cohort->levels[gauge] =
            fminf(cohort->levels[gauge], reeve_cohort_threshold(cohort, gauge) / 4);
    }
    return true;
}

static bool consider_wariness(reeve_cohort *cohort)
{
    uint32_t was_wary = cohort->wary;
    cohort->wary =
        cohort->probers >= (was_wary ? reeve_probers_when_wary / 2 : reeve_probers_when_wary);
    return cohort->wary != was_wary;
}

bool reeve_cohort_review_alarm(reeve_cohort *cohort, reeve_time now)
{
    bool changed = cohort->alarmed_since ? consider_calm(cohort, now) : consider_alarm(cohort, now);
    return consider_wariness(cohort) || changed;
}

bool reeve_cohort_is_troubled(const reeve_cohort *cohort)
{
    bool troubled = cohort->alarmed_since != 0;
    for (int gauge = 0; gauge < REEVE_GAUGE_CROWD; gauge++) {
        troubled = troubled || cohort->levels[gauge] >= reeve_cohort_threshold(cohort, gauge) / 2;
    }
    return troubled;
}

const char *reeve_cohort_cause(const reeve_cohort *cohort)
{
    if (cohort->cause == REEVE_GAUGE_FLOOD &&
        cohort->levels[REEVE_GAUGE_TRAWL] < cohort->levels[REEVE_GAUGE_FLOOD] / 4) {
        return "they flood a few URLs";
    }
    if (cohort->cause == REEVE_GAUGE_SURGE) {
        return "they open pages that nobody reads, far faster than usual";
    }
    if (cohort->kind == REEVE_KIND_NAVIGATION) {
        return "they claim to be browsers but fail the check or misbehave";
    }
    return reeve_kind_writes(cohort->kind) ? "they send guesses or spam"
                                           : "they crawl or probe the site";
}
