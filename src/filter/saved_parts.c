/*
 * A member is loaded if its name and size are as they were saved, and is otherwise zero. So rename
 * one whose meaning or type changes.
 */
#include "filter/saved_parts.h"

#define COHORT(member) REEVE_MEMBER(reeve_cohort, member, PLAIN)
#define COHORT_TIME(member) REEVE_MEMBER(reeve_cohort, member, TIME)
#define GAUGE(name)                                                        \
    COHORT(levels[REEVE_GAUGE_##name]), COHORT(norms[REEVE_GAUGE_##name]), \
        COHORT_TIME(onsets[REEVE_GAUGE_##name])
#define TRAIT(name) COHORT(profile.traits[REEVE_TRAIT_##name])

static const reeve_value_member cohort[] = {
    COHORT(key),
    COHORT(family),
    COHORT_TIME(updated),
    GAUGE(HARM),
    GAUGE(OFFENCE),
    GAUGE(TRAWL),
    GAUGE(FLOOD),
    GAUGE(SURGE),
    GAUGE(DOUBT),
    GAUGE(CROWD),
    COHORT(pressure),
    COHORT(peak_pressure),
    COHORT(offenders_harm),
    COHORT(profiles_offenders),
    COHORT(rush),
    COHORT(explained_rush),
    COHORT(rising_doubt),
    COHORT(spared_share),
    COHORT(welcome),
    COHORT(probers),
    COHORT(variety),
    COHORT(plain_scanners),
    COHORT(wary),
    COHORT(hasty_products),
    COHORT_TIME(profile_faded),
    COHORT(bursting),
    COHORT(observed),
    COHORT_TIME(quiet_since),
    COHORT(lull),
    COHORT_TIME(fought_at),
    COHORT_TIME(alarmed_since),
    COHORT(cause),
    COHORT_TIME(onset),
    COHORT(checks_earned),
    COHORT(grant),
    COHORT(grant_checks),
    COHORT(grant_spent),
    COHORT_TIME(granted_at),
    COHORT_TIME(last_failure),
    COHORT_TIME(last_pass),
    COHORT(targets),
    COHORT(suspects),
    COHORT(recent_probers),
    COHORT(passers_targets),
    COHORT(lessons_period),
    COHORT(lessons),
    COHORT(expects_abuse),
    COHORT(kind),
    COHORT(site),
    TRAIT(SHAPE),
    TRAIT(AGENT),
    TRAIT(PRODUCT),
    TRAIT(LANGUAGE),
    TRAIT(PATH),
    TRAIT(ROUTE),
    TRAIT(APPROACH),
    TRAIT(PROGRESS),
    TRAIT(NETWORK),
    COHORT(profile.products),
    COHORT(profile.samples),
    {0},
};

static const reeve_value_member shape[] = {
    REEVE_MEMBER(reeve_young_shape, wanted, PLAIN),
    REEVE_MEMBER(reeve_young_shape, others, PLAIN),
    {0},
};

static const reeve_value_member record[] = {
    {"since", 0, sizeof(reeve_second), REEVE_MEMBER_SECOND},
    {0},
};

const reeve_saved_table reeve_saved_tables[] = {
    {"cohorts", offsetof(reeve_trainer, cohorts), cohort},
    {"shapes", offsetof(reeve_trainer, shapes), shape},
    {"records", offsetof(reeve_trainer, records), record},
    {0},
};

_Static_assert(REEVE_COUNT(cohort) + REEVE_COUNT(shape) + REEVE_COUNT(record) + 2 <=
                   REEVE_SAVED_PARTS_MAX,
               "the header lists every part");
