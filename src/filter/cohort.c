#include "filter/cohort.h"

#include <math.h>

static const struct {
    float threshold;
    reeve_time half_life;
    reeve_time norm_memory;
    float checks;        /* bought by each further threshold's worth */
    bool becomes_normal; /* if it lasts: a busy site's ordinary load must not stay an alarm */
} gauges[REEVE_GAUGES] = {
    [REEVE_GAUGE_HARM] = {115, 30 * REEVE_MINUTE, 12 * REEVE_HOUR, 0, false},
    [REEVE_GAUGE_OFFENCE] = {115, 2 * REEVE_MINUTE, 12 * REEVE_HOUR, 0, false},
    [REEVE_GAUGE_TRAWL] = {200, 5 * REEVE_MINUTE, 6 * REEVE_HOUR, 0, true},
    [REEVE_GAUGE_FLOOD] = {350, REEVE_MINUTE, 6 * REEVE_HOUR, 0, true},
    [REEVE_GAUGE_SURGE] = {900, REEVE_MINUTE, REEVE_HOUR, 0, true},
    /* Their norm is the level that passed checks have explained, and only fades. */
    [REEVE_GAUGE_DOUBT] = {150, 30 * REEVE_MINUTE, 12 * REEVE_HOUR, 8, false},
    [REEVE_GAUGE_CROWD] = {100, 30 * REEVE_MINUTE, 12 * REEVE_HOUR, 0.125F, false},
};

static const float times_the_norm = 3;
static const float threshold_when_expected = 0.15F;
static const float checks_earned_max = 10;

/* Where nobody has passed lately, one failure buys enough checks to settle the matter. */
static const float first_failure_factor = 2.7F;

/* A crowd counts for more the faster it comes, from this much rush and up to that factor. */
static const float calm_rush = 20;
static const float rush_factor_max = 8;

/* Scanners that come minutes apart let an alarm lapse, so this many make a cohort wary. */
static const float probers_when_wary = 4;

#define PRESSURE_HALF_LIFE (15 * REEVE_SECOND)
#define PEAK_HALF_LIFE (3 * REEVE_HOUR)
#define QUIET_BEFORE_CALM (170 * REEVE_SECOND)
#define QUIET_TO_COUNT (5 * REEVE_SECOND)
#define GRANT_DELAY (2 * REEVE_SECOND) /* until nginx has dropped an earlier grant */
#define GRANT_LIFETIME (10 * REEVE_SECOND)
#define PROBERS_HALF_LIFE REEVE_HOUR
#define PROFILE_HALF_LIFE REEVE_HOUR
#define LULL_MAX (15 * REEVE_MINUTE)
#define PASS_MEMORY REEVE_HOUR
#define FAILURE_MEMORY (10 * REEVE_MINUTE)

/* Abuse has ended when its pressure has fallen to one share of its peak, and stays below another.
 */
static const float quiet_share = 0.15F;
static const float resumed_share = 0.35F;

/* A trawl of this many thresholds becomes normal only on a site that is being observed. */
static const float overwhelming_trawl = 10;

/* Abuse began when a gauge rose this far above its norm. */
static const float onset_rise = 1.5F;

static float fading(reeve_time elapsed, reeve_time half_life)
{
    return exp2f(-(float)elapsed / (float)half_life);
}

static float threshold_of(const reeve_cohort *cohort, reeve_gauge gauge)
{
    float share = cohort->expects_abuse >> gauge & 1 ? threshold_when_expected : 1;
    return fmaxf(share * gauges[gauge].threshold, times_the_norm * cohort->norms[gauge]);
}

static bool is_overwhelmed(const reeve_cohort *cohort)
{
    return !cohort->observed && cohort->levels[REEVE_GAUGE_TRAWL] >
                                    overwhelming_trawl * threshold_of(cohort, REEVE_GAUGE_TRAWL);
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
        if (!cohort->alarmed_since || (gauges[gauge].becomes_normal && !is_overwhelmed(cohort))) {
            float usual = gauge >= REEVE_ALARM_GAUGES ? 0 : cohort->levels[gauge];
            float step = -expm1f(-(float)elapsed / (float)gauges[gauge].norm_memory);
            cohort->norms[gauge] += step * (usual - cohort->norms[gauge]);
        }
    }
    cohort->pressure *= fading(elapsed, PRESSURE_HALF_LIFE);
    cohort->offenders_harm *= fading(elapsed, gauges[REEVE_GAUGE_HARM].half_life);
    cohort->rush *= fading(elapsed, PRESSURE_HALF_LIFE);
    cohort->rising_doubt *= fading(elapsed, PRESSURE_HALF_LIFE);
    cohort->welcome *= fading(elapsed, PRESSURE_HALF_LIFE);
    cohort->explained_rush *= fading(elapsed, gauges[REEVE_GAUGE_CROWD].norm_memory);
    cohort->probers *= fading(elapsed, PROBERS_HALF_LIFE);
    cohort->variety *= fading(elapsed, gauges[REEVE_GAUGE_HARM].half_life);
    cohort->peak_pressure *= fading(elapsed, PEAK_HALF_LIFE);
    cohort->updated = now;
    /* What a calm cohort's profile holds is honest clients, which later abuse must not inherit. */
    if (cohort->alarmed_since || cohort->wary || now < cohort->profile_faded) {
        cohort->profile_faded = now;
    } else if (now - cohort->profile_faded >= PROFILE_HALF_LIFE) {
        reeve_profile_fade(&cohort->profile);
        cohort->profile_faded = now;
    }
}

float reeve_gauge_share(reeve_gauge gauge, float amount)
{
    return amount / gauges[gauge].threshold;
}

bool reeve_recent_add(reeve_recent *recent, uint32_t hash)
{
    for (int i = 0; i < REEVE_RECENT_COUNT; i++) {
        if (recent->hashes[i] == hash) {
            return false;
        }
    }
    recent->hashes[recent->next++ % REEVE_RECENT_COUNT] = hash;
    return true;
}

static void raise_gauge(reeve_cohort *cohort, reeve_gauge gauge, float amount, reeve_time began)
{
    float *level = &cohort->levels[gauge];
    /* Old, slow traffic may hold a gauge up, so a lull in the pressure also marks a fresh start. */
    if (*level <= cohort->norms[gauge] + onset_rise || cohort->pressure < 2) {
        cohort->onsets[gauge] = began;
    }
    *level = fmaxf(*level + amount, 0);
    if (!gauges[gauge].becomes_normal) {
        *level = fminf(*level, 2 * threshold_of(cohort, gauge));
    }
}

static void earn_checks(reeve_cohort *cohort, const reeve_judgement *judgement, reeve_time now)
{
    float checks = judgement->checks;
    bool failed = judgement->checks >= 1;
    if (judgement->explained != 0) {
        cohort->last_pass = now;
        cohort->explained_rush = cohort->alarmed_since ? 0 : cohort->rush;
    } else if (failed && now - cohort->last_pass > PASS_MEMORY &&
               now - cohort->last_failure > FAILURE_MEMORY && !cohort->alarmed_since) {
        checks *= first_failure_factor;
    }
    for (int gauge = REEVE_ALARM_GAUGES; gauge < REEVE_GAUGES; gauge++) {
        float level = cohort->levels[gauge];
        float added = judgement->gauges[gauge];
        float threshold = threshold_of(cohort, gauge);
        if (level >= threshold && added > 0 &&
            (!cohort->alarmed_since || gauge == REEVE_GAUGE_CROWD)) {
            bool crosses = gauge == REEVE_GAUGE_CROWD && level - added < threshold;
            checks += (crosses ? 1.0F : 0.0F) + gauges[gauge].checks * added / threshold;
        }
        /* The next check then waits until the level has tripled, so a crowd of any size meets few.
         */
        if ((judgement->explained >> gauge & 1) && !cohort->alarmed_since) {
            cohort->norms[gauge] = fmaxf(cohort->norms[gauge], level);
        }
        cohort->norms[gauge] /= failed ? 2 : 1;
    }
    if (failed) {
        cohort->last_failure = now;
    }
    cohort->checks_earned = fminf(fmaxf(cohort->checks_earned + checks, 0), checks_earned_max);
}

void reeve_cohort_add(reeve_cohort *cohort, reeve_judgement *judgement, uint32_t address,
                      reeve_time began, reeve_time now)
{
    pass_time(cohort, now);
    cohort->offenders_harm += judgement->gauges[REEVE_GAUGE_OFFENCE];
    cohort->rush += judgement->gauges[REEVE_GAUGE_CROWD];
    cohort->rising_doubt = fmaxf(cohort->rising_doubt + judgement->gauges[REEVE_GAUGE_DOUBT], 0);
    float haste =
        fmaxf(cohort->rush / fmaxf(calm_rush, times_the_norm * cohort->explained_rush), 1);
    judgement->gauges[REEVE_GAUGE_CROWD] *= fminf(haste * haste, rush_factor_max);
    if (judgement->probed && reeve_recent_add(&cohort->recent_probers, address)) {
        cohort->probers = fminf(cohort->probers + 1, 2 * probers_when_wary);
    }
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        if (judgement->gauges[gauge] != 0) {
            raise_gauge(cohort, gauge, judgement->gauges[gauge], began);
        }
    }
    /* During an alarm only the spared are sampled, in case the abuse has become one of them. */
    if (!cohort->alarmed_since ||
        (judgement->spared && began > cohort->alarmed_since + GRANT_DELAY)) {
        earn_checks(cohort, judgement, now);
    }
    /* A few persistent addresses must not keep an alarm up. */
    if (judgement->unwanted >= REEVE_SUSPECT_FROM && !judgement->own_fault &&
        !judgement->presumed && reeve_recent_add(&cohort->suspects, address)) {
        cohort->observed = judgement->observed;
        cohort->pressure += 1;
        cohort->peak_pressure = fmaxf(cohort->peak_pressure, cohort->pressure);
    }
}

void reeve_cohort_note_passer(reeve_cohort *cohort, uint32_t target)
{
    cohort->welcome += reeve_recent_add(&cohort->passers_targets, target) ? 0 : 1;
}

void reeve_cohort_accept_surge(reeve_cohort *cohort, reeve_time time)
{
    float lasting = (float)gauges[REEVE_GAUGE_SURGE].half_life / (float)M_LN2 / (float)time;
    cohort->norms[REEVE_GAUGE_SURGE] =
        fmaxf(cohort->norms[REEVE_GAUGE_SURGE], lasting * cohort->levels[REEVE_GAUGE_SURGE]);
}

void reeve_cohort_note_sample(reeve_cohort *cohort)
{
    cohort->grant_spent++;
    cohort->checks_earned = fmaxf(cohort->checks_earned - 1, 0);
}

static bool consider_alarm(reeve_cohort *cohort, reeve_time now)
{
    for (int gauge = 0; gauge < REEVE_ALARM_GAUGES; gauge++) {
        if (cohort->levels[gauge] >= threshold_of(cohort, gauge)) {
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
    if (cohort->levels[REEVE_GAUGE_HARM] >= threshold_of(cohort, REEVE_GAUGE_HARM)) {
        cohort->cause = REEVE_GAUGE_HARM;
    }
    reeve_gauge cause = cohort->cause;
    bool normal =
        gauges[cause].becomes_normal && cohort->levels[cause] < threshold_of(cohort, cause) / 2;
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
        cohort->levels[gauge] = fminf(cohort->levels[gauge], threshold_of(cohort, gauge) / 4);
    }
    return true;
}

static bool consider_grant(reeve_cohort *cohort, reeve_time now)
{
    uint32_t earned = (uint32_t)cohort->checks_earned;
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

static bool consider_wariness(reeve_cohort *cohort)
{
    uint32_t was_wary = cohort->wary;
    cohort->wary = cohort->probers >= (was_wary ? probers_when_wary / 2 : probers_when_wary);
    return cohort->wary != was_wary;
}

bool reeve_cohort_review(reeve_cohort *cohort, reeve_time now)
{
    pass_time(cohort, now);
    bool changed = cohort->alarmed_since ? consider_calm(cohort, now) : consider_alarm(cohort, now);
    changed |= consider_wariness(cohort);
    return consider_grant(cohort, now) || changed;
}

bool reeve_cohort_is_troubled(const reeve_cohort *cohort)
{
    bool troubled = cohort->alarmed_since != 0;
    for (int gauge = 0; gauge < REEVE_GAUGE_CROWD; gauge++) {
        troubled = troubled || cohort->levels[gauge] >= threshold_of(cohort, gauge) / 2;
    }
    return troubled;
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

reeve_model_cohort reeve_cohort_publish(const reeve_cohort *cohort, reeve_time now)
{
    return (reeve_model_cohort){
        .key = cohort->key,
        .alarmed = cohort->alarmed_since != 0,
        .wary = cohort->wary != 0,
        .onset = cohort->onset,
        /* Budgets follow the rate, and must not shrink to nothing just when the abuse has gone. */
        .visits_per_second =
            rate_of(reeve_cohort_is_quiet(cohort) ? cohort->peak_pressure : cohort->pressure),
        .crowd_per_second = rate_of(cohort->welcome),
        .grant = cohort->grant,
        .grant_checks = (uint16_t)cohort->grant_checks,
        .grant_is_aimed = !cohort->alarmed_since && (reeve_cohort_is_troubled(cohort) ||
                                                     now - cohort->last_failure < FAILURE_MEMORY),
        .profile = cohort->profile,
    };
}
