#include "filter/cohort.h"

#include <math.h>

static const struct {
    float threshold;
    reeve_time half_life;
    reeve_time norm_memory;
    bool becomes_normal; /* if it lasts: a busy site's ordinary load must not stay an alarm */
} gauges[REEVE_GAUGES] = {
    [REEVE_GAUGE_HARM] = {115, 30 * REEVE_MINUTE, 12 * REEVE_HOUR, false},
    [REEVE_GAUGE_FLOOD] = {350, REEVE_MINUTE, 6 * REEVE_HOUR, true},
    [REEVE_GAUGE_SURGE] = {900, REEVE_MINUTE, REEVE_HOUR, true},
    [REEVE_GAUGE_DOUBT] = {150, 30 * REEVE_MINUTE, 0, false},
};

static const float times_the_norm = 3;
static const float lowest_doubt = -12000;
static const float checks_per_doubt = 1.0F / 20;
static const float checks_earned_max = 10;

#define PRESSURE_HALF_LIFE (15 * REEVE_SECOND)
#define PEAK_HALF_LIFE (10 * REEVE_MINUTE)
#define QUIET_BEFORE_CALM (75 * REEVE_SECOND)
#define GRANT_LIFETIME (10 * REEVE_SECOND)
#define FAILURE_MEMORY (10 * REEVE_MINUTE)

/* Abuse has ended when its pressure has fallen to this share of its peak. */
static const float quiet_share = 0.15F;

/* Abuse began when a gauge rose this far above its norm, as a share of its threshold. */
static const float onset_share = 0.04F;

static float fading(reeve_time elapsed, reeve_time half_life)
{
    return exp2f(-(float)elapsed / (float)half_life);
}

static float threshold_of(const reeve_cohort *cohort, reeve_gauge gauge)
{
    return fmaxf(gauges[gauge].threshold, times_the_norm * cohort->norms[gauge]);
}

static void pass_time(reeve_cohort *cohort, reeve_time now)
{
    reeve_time elapsed = now - cohort->updated;
    /* Tiny steps would be lost to rounding. */
    if (elapsed >= 0 && elapsed < REEVE_SECOND / 4) {
        return;
    }
    elapsed = REEVE_MAX(elapsed, 0);
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        cohort->levels[gauge] *= fading(elapsed, gauges[gauge].half_life);
        if (gauges[gauge].norm_memory > 0 &&
            (!cohort->alarmed_since || gauges[gauge].becomes_normal)) {
            float step = -expm1f(-(float)elapsed / (float)gauges[gauge].norm_memory);
            cohort->norms[gauge] += step * (cohort->levels[gauge] - cohort->norms[gauge]);
        }
    }
    cohort->pressure *= fading(elapsed, PRESSURE_HALF_LIFE);
    cohort->peak_pressure *= fading(elapsed, PEAK_HALF_LIFE);
    cohort->updated = now;
}

float reeve_gauge_share(reeve_gauge gauge, float amount)
{
    return amount / gauges[gauge].threshold;
}

bool reeve_cohort_is_broad(reeve_cohort *cohort, uint32_t target)
{
    for (int i = 0; i < REEVE_COHORT_TARGETS; i++) {
        if (cohort->targets[i] == target) {
            return false;
        }
    }
    cohort->targets[cohort->next_target++ % REEVE_COHORT_TARGETS] = target;
    return true;
}

static void raise_gauge(reeve_cohort *cohort, reeve_gauge gauge, float amount, reeve_time began)
{
    float *level = &cohort->levels[gauge];
    /* Old, slow traffic may hold a gauge up, so a lull in the pressure also marks a fresh start. */
    if (*level <= cohort->norms[gauge] + onset_share * gauges[gauge].threshold ||
        cohort->pressure < 2) {
        cohort->onsets[gauge] = reeve_second_of(began);
    }
    *level = fmaxf(*level + amount, gauge == REEVE_GAUGE_DOUBT ? lowest_doubt : 0);
    if (!gauges[gauge].becomes_normal) {
        *level = fminf(*level, 2 * threshold_of(cohort, gauge));
    }
}

void reeve_cohort_add(reeve_cohort *cohort, const reeve_judgement *judgement, reeve_time began,
                      reeve_time now)
{
    pass_time(cohort, now);
    float doubt = judgement->gauges[REEVE_GAUGE_DOUBT];
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        /* Confirmed browsers lower doubt only to nothing: they vouch for nobody else. */
        bool floored = gauge == REEVE_GAUGE_DOUBT && doubt < 0 &&
                       -doubt < gauges[gauge].threshold && cohort->levels[gauge] <= 0;
        if (judgement->gauges[gauge] != 0 && !floored) {
            raise_gauge(cohort, gauge, judgement->gauges[gauge], began);
        }
    }
    float checks = judgement->checks;
    if (doubt > 0 && cohort->levels[REEVE_GAUGE_DOUBT] >= gauges[REEVE_GAUGE_DOUBT].threshold) {
        checks += doubt * checks_per_doubt;
    }
    if (judgement->checks >= 1) {
        cohort->last_failure = now;
    }
    if (doubt < -gauges[REEVE_GAUGE_DOUBT].threshold) {
        cohort->checks_earned = 0;
    }
    cohort->checks_earned = fminf(fmaxf(cohort->checks_earned + checks, 0), checks_earned_max);
    if (judgement->unwanted >= 0.5F && !judgement->own_fault) {
        cohort->pressure += 1;
        cohort->peak_pressure = fmaxf(cohort->peak_pressure, cohort->pressure);
    }
}

void reeve_cohort_note_sample(reeve_cohort *cohort)
{
    cohort->grant_spent++;
    cohort->checks_earned = fmaxf(cohort->checks_earned - 1, 0);
}

static bool consider_alarm(reeve_cohort *cohort, reeve_time now)
{
    for (int gauge = 0; gauge < REEVE_GAUGE_DOUBT; gauge++) {
        if (cohort->levels[gauge] >= threshold_of(cohort, gauge)) {
            cohort->alarmed_since = now;
            cohort->quiet_since = now;
            cohort->cause = gauge;
            cohort->onset = cohort->onsets[gauge];
            cohort->peak_pressure = cohort->pressure;
            return true;
        }
    }
    return false;
}

static bool consider_calm(reeve_cohort *cohort, reeve_time now)
{
    if (cohort->levels[REEVE_GAUGE_HARM] >= threshold_of(cohort, REEVE_GAUGE_HARM)) {
        cohort->cause = REEVE_GAUGE_HARM;
    }
    reeve_gauge cause = cohort->cause;
    bool normal =
        gauges[cause].becomes_normal && cohort->levels[cause] < threshold_of(cohort, cause) / 2;
    if ((!normal && cohort->pressure > quiet_share * cohort->peak_pressure) ||
        now < cohort->quiet_since) {
        cohort->quiet_since = now;
    }
    if (now - cohort->quiet_since < QUIET_BEFORE_CALM) {
        return false;
    }
    cohort->alarmed_since = 0;
    cohort->checks_earned = 0;
    /* Some is kept, so that abuse which pauses is caught sooner when it resumes. */
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        cohort->levels[gauge] = fminf(cohort->levels[gauge], threshold_of(cohort, gauge) / 4);
    }
    return true;
}

static bool consider_grant(reeve_cohort *cohort, reeve_time now)
{
    uint32_t earned = cohort->alarmed_since ? 0 : (uint32_t)cohort->checks_earned;
    bool open = cohort->grant_spent < cohort->grant_checks && now >= cohort->granted_at &&
                now - cohort->granted_at < GRANT_LIFETIME;
    if (earned == 0 ? cohort->grant_checks == 0 : open) {
        return false;
    }
    cohort->grant = (uint32_t)now;
    cohort->grant_checks = earned;
    cohort->grant_spent = 0;
    cohort->granted_at = now;
    return true;
}

bool reeve_cohort_review(reeve_cohort *cohort, reeve_time now)
{
    pass_time(cohort, now);
    bool changed = cohort->alarmed_since ? consider_calm(cohort, now) : consider_alarm(cohort, now);
    return consider_grant(cohort, now) || changed;
}

bool reeve_cohort_is_troubled(const reeve_cohort *cohort)
{
    bool troubled = cohort->alarmed_since != 0;
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        troubled = troubled || cohort->levels[gauge] >= threshold_of(cohort, gauge) / 2;
    }
    return troubled;
}

bool reeve_cohort_needs_attention(const reeve_cohort *cohort)
{
    return cohort->alarmed_since != 0 || cohort->grant_checks > 0;
}

float reeve_cohort_abuse_rate(const reeve_cohort *cohort)
{
    return cohort->pressure * (float)M_LN2 * REEVE_SECOND / PRESSURE_HALF_LIFE;
}

const char *reeve_cohort_cause(const reeve_cohort *cohort)
{
    if (cohort->cause == REEVE_GAUGE_FLOOD) {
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

reeve_model_cohort reeve_cohort_publish(const reeve_cohort *cohort, reeve_time now)
{
    return (reeve_model_cohort){
        .key = cohort->key,
        .alarmed = cohort->alarmed_since != 0,
        .onset = cohort->onset,
        .visits_per_second = reeve_cohort_abuse_rate(cohort),
        .grant = cohort->grant,
        .grant_checks = (uint16_t)cohort->grant_checks,
        .grant_is_aimed =
            reeve_cohort_is_troubled(cohort) || now - cohort->last_failure < FAILURE_MEMORY,
        .profile = cohort->profile,
    };
}
