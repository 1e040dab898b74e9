/* How a cohort earns sample checks, and the grants in which nginx is given them to spend. */
#include "filter/gauges.h"

#define GRANT_DELAY (2 * REEVE_SECOND) /* until nginx has dropped an earlier grant */
#define GRANT_LIFETIME (10 * REEVE_SECOND)
#define PASS_MEMORY REEVE_HOUR
#define FAILURE_MEMORY (10 * REEVE_MINUTE)

static const float checks_earned_max = 10;

/* Where nobody has passed lately, one failure buys enough checks to settle the matter. */
static const float first_failure_factor = 2.7F;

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
        float threshold = reeve_cohort_threshold(cohort, gauge);
        if (level >= threshold && added > 0 &&
            (!cohort->alarmed_since || gauge == REEVE_GAUGE_CROWD)) {
            bool crosses = gauge == REEVE_GAUGE_CROWD && level - added < threshold;
            checks += (crosses ? 1.0F : 0.0F) + reeve_gauges[gauge].checks * added / threshold;
        }
        /* The next check waits until the level has tripled, so any crowd meets few. */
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

void reeve_cohort_earn_checks(reeve_cohort *cohort, const reeve_judgement *judgement,
                              reeve_time began, reeve_time now)
{
    /* During an alarm only the spared are sampled, in case the abuse has become one of them. */
    if (!cohort->alarmed_since ||
        (judgement->spared && began > cohort->alarmed_since + GRANT_DELAY)) {
        earn_checks(cohort, judgement, now);
    }
}

void reeve_cohort_note_sample(reeve_cohort *cohort)
{
    cohort->grant_spent++;
    cohort->checks_earned = fmaxf(cohort->checks_earned - 1, 0);
}

bool reeve_cohort_review_grant(reeve_cohort *cohort, reeve_time now)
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

/* Once there is something to suspect, checks go to the visits that look like it. */
bool reeve_cohort_aims_checks(const reeve_cohort *cohort, reeve_time now)
{
    return !cohort->alarmed_since &&
           (reeve_cohort_is_troubled(cohort) || now - cohort->last_failure < FAILURE_MEMORY);
}
