/* What the daemon learns of a cohort: when to spend checks on it, and when it is abusive. */
#pragma once

#include "filter/model.h"
#include "filter/recent.h"
#include "filter/verdict.h"

/* Starts zeroed. The members are stored by name, so each needs an entry in saved_parts.c. */
typedef struct {
    uint64_t key, family; /* equal in a family's own cohort */
    uint32_t kind;
    char site[REEVE_SITE_SIZE];

    /* The gauges (cohort.c), as of `updated`. */
    reeve_time updated;
    float levels[REEVE_GAUGES];
    float norms[REEVE_GAUGES];       /* the levels of an ordinary day */
    reeve_time onsets[REEVE_GAUGES]; /* when each level began to rise */

    /* Counts that fade within a minute, and so are rates. */
    float pressure;     /* suspects, unless their address is among the latest */
    float rush;         /* what the crowd gauge took in */
    float rising_doubt; /* what the doubt gauge took in */
    float welcome;      /* browsers that passed the check for the same few pages */

    /* Counts that fade over half an hour or more. */
    float peak_pressure;
    float explained_rush; /* the rush when a sample check was last passed */
    float offenders_harm; /* what the offence gauge took in */
    float probers;        /* addresses that probed */
    float variety;        /* targets that it had not asked for lately */

    /* The latest few of each, so that repeats do not count. */
    reeve_recent targets, passers_targets;
    reeve_recent suspects, recent_probers; /* their addresses */
    uint32_t observed;                     /* the latest suspect was on a site in observe mode */

    /* The alarm (alarms.c). */
    reeve_time alarmed_since; /* 0 when calm */
    reeve_time onset;         /* when its abuse began */
    reeve_time quiet_since;   /* when its abuse was last seen in strength */
    reeve_time lull;          /* how long its abuse paused before it last came back */
    uint32_t cause;           /* the reeve_gauge that raised it */
    float plain_scanners;     /* the share of its latest offenders that missed at once */
    uint32_t wary;            /* scanners keep coming, though too slowly for an alarm */

    /* Sample checks (sampling.c). */
    float checks_earned;
    uint32_t grant; /* its name: the low bits of `granted_at` */
    uint32_t grant_checks, grant_spent;
    reeve_time granted_at;
    reeve_time last_failure, last_pass;

    /* What abuse in other cohorts means for this one (sieges.c). */
    uint32_t expects_abuse; /* bit n: known abuse may be arriving, so less of gauge n will do */
    uint32_t bursting;      /* its pressure has risen from nothing, and not yet fallen back */
    reeve_time fought_at;   /* when any cohort of its site last held abuse off */

    /* Its share of the training (lessons.c). */
    int64_t lessons_period;
    uint32_t lessons; /* episodes in that period */

    /* What its abuse looks like (profiling.c). */
    uint32_t profiles_offenders; /* they outweigh the harm, so only they are profiled */
    uint32_t hasty_products;     /* noted as calm since its pressure began to rise */
    float spared_share;          /* of its latest suspects */
    reeve_time profile_faded;
    reeve_profile profile; /* last, since foresight.c loads only what comes before it */
} reeve_cohort;

/* Adds an episode that began at `began`, from the address with that hash, as that many visits. */
void reeve_cohort_add(reeve_cohort *cohort, reeve_judgement *judgement, uint32_t address,
                      unsigned visits, reeve_time began, reeve_time now);

/* A browser passed the check on its way to the target with that hash. */
void reeve_cohort_note_passer(reeve_cohort *cohort, uint32_t target);

/* Takes what the surge gauge has gathered in `time` for the ordinary rate. */
void reeve_cohort_accept_surge(reeve_cohort *cohort, reeve_time time);

/* nginx has spent one check of the grant. */
void reeve_cohort_note_sample(reeve_cohort *cohort);

/* Lets time pass, raising and ending alarms and grants. True if nginx should hear of it. */
bool reeve_cohort_review(reeve_cohort *cohort, reeve_time now);

/* Whether it is alarmed or half way there. */
bool reeve_cohort_is_troubled(const reeve_cohort *cohort);

/* Whether its abuse has all but stopped. */
bool reeve_cohort_is_quiet(const reeve_cohort *cohort);

/* Whether it is alarmed or has sample checks to spend. */
bool reeve_cohort_is_pressing(const reeve_cohort *cohort);

/* Whether nginx must know of it: it is pressing or wary. */
bool reeve_cohort_needs_attention(const reeve_cohort *cohort);

/* In visits a second. */
float reeve_cohort_abuse_rate(const reeve_cohort *cohort);

/* Of the visits that it refuses: 1 unless they are a flood. */
uint8_t reeve_cohort_reports_one_in(const reeve_cohort *cohort);

/* Why it is alarmed, in words for the operator. */
const char *reeve_cohort_cause(const reeve_cohort *cohort);

reeve_model_cohort reeve_cohort_publish(const reeve_cohort *cohort, reeve_time now);
