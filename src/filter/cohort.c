/* A cohort's gauges and rates: what raises them, and how they fade. */
#include "filter/gauges.h"

#define PRESSURE_HALF_LIFE (15 * REEVE_SECOND)
#define PEAK_HALF_LIFE (3 * REEVE_HOUR)
#define PROBERS_HALF_LIFE REEVE_HOUR
#define PROFILE_HALF_LIFE REEVE_HOUR

/* A crowd counts for more the faster it comes, from this much rush and up to that factor. */
static const float calm_rush = 20;
static const float rush_factor_max = 8;

static const float offenders_remembered = 4;
static const float mostly_plain_scanners = 0.7F;

/* A trawl of this many thresholds becomes normal only on a site that is being observed. */
static const float overwhelming_trawl = 10;

/* More refused visits than this teach nothing further, so nginx reports a sample of a flood. */
static const float reported_visits_per_second = 256;

/* Abuse began when a gauge rose this far above its norm. */
static const float onset_rise = 1.5F;

static bool is_overwhelmed(const reeve_cohort *cohort)
{
    return !cohort->observed &&
           cohort->levels[REEVE_GAUGE_TRAWL] >
               overwhelming_trawl * reeve_cohort_threshold(cohort, REEVE_GAUGE_TRAWL);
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
        cohort->levels[gauge] *= reeve_fading(elapsed, reeve_gauges[gauge].half_life);
        if (!cohort->alarmed_since ||
            (reeve_gauges[gauge].becomes_normal && !is_overwhelmed(cohort))) {
            float usual = gauge >= REEVE_ALARM_GAUGES ? 0 : cohort->levels[gauge];
            float step = -expm1f(-(float)elapsed / (float)reeve_gauges[gauge].norm_memory);
            cohort->norms[gauge] += step * (usual - cohort->norms[gauge]);
        }
    }
    cohort->pressure *= reeve_fading(elapsed, PRESSURE_HALF_LIFE);
    cohort->offenders_harm *= reeve_fading(elapsed, reeve_gauges[REEVE_GAUGE_HARM].half_life);
    cohort->rush *= reeve_fading(elapsed, PRESSURE_HALF_LIFE);
    cohort->rising_doubt *= reeve_fading(elapsed, PRESSURE_HALF_LIFE);
    cohort->welcome *= reeve_fading(elapsed, PRESSURE_HALF_LIFE);
    cohort->explained_rush *= reeve_fading(elapsed, reeve_gauges[REEVE_GAUGE_CROWD].norm_memory);
    cohort->probers *= reeve_fading(elapsed, PROBERS_HALF_LIFE);
    cohort->variety *= reeve_fading(elapsed, reeve_gauges[REEVE_GAUGE_HARM].half_life);
    cohort->peak_pressure *= reeve_fading(elapsed, PEAK_HALF_LIFE);
    cohort->updated = now;
    /* What a calm cohort's profile holds is honest clients, which later abuse must not inherit. */
    if (cohort->alarmed_since || cohort->wary || now < cohort->profile_faded) {
        cohort->profile_faded = now;
    } else if (now - cohort->profile_faded >= PROFILE_HALF_LIFE) {
        reeve_profile_fade(&cohort->profile);
        cohort->profile_faded = now;
    }
}

static void raise_gauge(reeve_cohort *cohort, reeve_gauge gauge, float amount, reeve_time began)
{
    float *level = &cohort->levels[gauge];
    /* Old, slow traffic may hold a gauge up, so a lull in the pressure also marks a fresh start. */
    if (*level <= cohort->norms[gauge] + onset_rise || cohort->pressure < 2) {
        cohort->onsets[gauge] = began;
    }
    *level = fmaxf(*level + amount, 0);
    if (!reeve_gauges[gauge].becomes_normal) {
        *level = fminf(*level, 2 * reeve_cohort_threshold(cohort, gauge));
    }
}

void reeve_cohort_add(reeve_cohort *cohort, reeve_judgement *judgement, uint32_t address,
                      unsigned visits, reeve_time began, reeve_time now)
{
    pass_time(cohort, now);
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        judgement->gauges[gauge] *= (float)visits;
    }
    cohort->offenders_harm += judgement->gauges[REEVE_GAUGE_OFFENCE];
    cohort->rush += judgement->gauges[REEVE_GAUGE_CROWD];
    cohort->rising_doubt = fmaxf(cohort->rising_doubt + judgement->gauges[REEVE_GAUGE_DOUBT], 0);
    float haste =
        fmaxf(cohort->rush / fmaxf(calm_rush, reeve_times_the_norm * cohort->explained_rush), 1);
    judgement->gauges[REEVE_GAUGE_CROWD] *= fminf(haste * haste, rush_factor_max);
    if (judgement->gauges[REEVE_GAUGE_OFFENCE] > 0) {
        float plain = judgement->missed_at_once ? 1 : 0;
        cohort->plain_scanners += (plain - cohort->plain_scanners) / offenders_remembered;
    }
    if (judgement->probed && reeve_recent_add(&cohort->recent_probers, address)) {
        cohort->probers = fminf(cohort->probers + 1, 2 * reeve_probers_when_wary);
    }
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        if (judgement->gauges[gauge] != 0) {
            raise_gauge(cohort, gauge, judgement->gauges[gauge], began);
        }
    }
    reeve_cohort_earn_checks(cohort, judgement, began, now);
    /* A few persistent addresses must not keep an alarm up. */
    if (judgement->unwanted >= REEVE_SUSPECT_FROM && !judgement->own_fault &&
        !judgement->presumed && reeve_recent_add(&cohort->suspects, address)) {
        cohort->observed = judgement->observed;
        cohort->pressure += (float)visits;
        cohort->peak_pressure = fmaxf(cohort->peak_pressure, cohort->pressure);
    }
}

void reeve_cohort_note_passer(reeve_cohort *cohort, uint32_t target)
{
    cohort->welcome += reeve_recent_add(&cohort->passers_targets, target) ? 0 : 1;
}

void reeve_cohort_accept_surge(reeve_cohort *cohort, reeve_time time)
{
    float lasting = (float)reeve_gauges[REEVE_GAUGE_SURGE].half_life / (float)M_LN2 / (float)time;
    cohort->norms[REEVE_GAUGE_SURGE] =
        fmaxf(cohort->norms[REEVE_GAUGE_SURGE], lasting * cohort->levels[REEVE_GAUGE_SURGE]);
}

bool reeve_cohort_review(reeve_cohort *cohort, reeve_time now)
{
    pass_time(cohort, now);
    bool changed = reeve_cohort_review_alarm(cohort, now);
    return reeve_cohort_review_grant(cohort, now) || changed;
}

bool reeve_cohort_is_pressing(const reeve_cohort *cohort)
{
    return cohort->alarmed_since != 0 || cohort->grant_checks > 0;
}

bool reeve_cohort_needs_attention(const reeve_cohort *cohort)
{
    return reeve_cohort_is_pressing(cohort) || cohort->wary;
}

static float rate_of(float pressure)
{
    return pressure * (float)M_LN2 * REEVE_SECOND / PRESSURE_HALF_LIFE;
}

float reeve_cohort_abuse_rate(const reeve_cohort *cohort)
{
    return rate_of(cohort->pressure);
}

uint8_t reeve_cohort_reports_one_in(const reeve_cohort *cohort)
{
    return (uint8_t)fminf(fmaxf(reeve_cohort_abuse_rate(cohort) / reported_visits_per_second, 1),
                          UINT8_MAX);
}

/* People who look just like the scanners then need no check, at the price of one probe each. */
static bool can_wait_for_miss(const reeve_cohort *cohort)
{
    return cohort->kind == REEVE_KIND_NAVIGATION && cohort->cause == REEVE_GAUGE_OFFENCE &&
           cohort->plain_scanners > mostly_plain_scanners &&
           cohort->levels[REEVE_GAUGE_DOUBT] < reeve_cohort_threshold(cohort, REEVE_GAUGE_DOUBT) &&
           cohort->levels[REEVE_GAUGE_SURGE] < reeve_cohort_threshold(cohort, REEVE_GAUGE_SURGE);
}

reeve_model_cohort reeve_cohort_publish(const reeve_cohort *cohort, reeve_time now)
{
    return (reeve_model_cohort){
        .key = cohort->key,
        .alarmed = cohort->alarmed_since != 0,
        .reports_one_in = reeve_cohort_reports_one_in(cohort),
        .wary = cohort->wary != 0,
        .waits_for_miss = can_wait_for_miss(cohort),
        .onset = cohort->onset,
        /* Budgets follow the rate, and must not shrink to nothing just when the abuse has gone. */
        .visits_per_second =
            rate_of(reeve_cohort_is_quiet(cohort) ? cohort->peak_pressure : cohort->pressure),
        .crowd_per_second = rate_of(cohort->welcome),
        .grant = cohort->grant,
        .grant_checks = (uint16_t)cohort->grant_checks,
        .grant_is_aimed = reeve_cohort_aims_checks(cohort, now),
        .profile = cohort->profile,
    };
}
