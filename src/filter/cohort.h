/* What the daemon learns of a cohort: when to spend checks on it, and when it is abusive. */
#pragma once

#include "filter/model.h"
#include "filter/verdict.h"

enum {
    REEVE_RECENT_COUNT = 4
};

typedef struct {
    uint32_t hashes[REEVE_RECENT_COUNT], next;
} reeve_recent;

/* Whether `hash` is not among the last few distinct ones, which it then joins. */
bool reeve_recent_add(reeve_recent *recent, uint32_t hash);

/* Starts zeroed. */
typedef struct {
    uint64_t key, family;
    reeve_time updated;
    float levels[REEVE_GAUGES];
    float norms[REEVE_GAUGES];     /* the levels of an ordinary day */
    float pressure, peak_pressure; /* unwanted visits, fading within a minute */
    float offenders_harm;          /* offences, fading as slowly as harm */
    uint32_t profiles_offenders;   /* they outweigh the harm, so only they are profiled */
    float rush;                    /* what the crowd gauge took in, fading as fast */
    float explained_rush;          /* as it was when a sample check was last passed */
    float rising_doubt;            /* likewise for the doubt gauge */
    float spared_share;            /* of its latest suspects */
    float welcome; /* browsers that passed the check for the same few pages, fading as fast */
    float probers; /* addresses that probed, fading over hours */
    float variety; /* targets that it had not asked for lately */
    uint32_t wary;
    uint32_t observed;       /* its latest suspect was */
    uint32_t hasty_products; /* noted as calm since its pressure began to rise */
    reeve_time profile_faded;
    uint32_t bursting; /* its pressure has risen from nothing, and not yet fallen back */
    reeve_time quiet_since;
    reeve_time lull;          /* how long its abuse paused before it last came back */
    reeve_time fought_at;     /* when any cohort of its site last held abuse off */
    reeve_time alarmed_since; /* 0 when calm */
    uint32_t cause;           /* the reeve_gauge that raised the alarm */
    reeve_time onset, onsets[REEVE_GAUGES];
    float checks_earned;
    uint32_t grant, grant_checks, grant_spent;
    reeve_time granted_at, last_failure, last_pass;
    reeve_recent targets, suspects, recent_probers, passers_targets;
    int64_t lessons_period;
    uint32_t lessons;
    uint32_t expects_abuse; /* bit n: known abuse may be arriving, so less of gauge n will do */
    uint32_t kind;
    char site[REEVE_SITE_SIZE];
    reeve_profile profile;
} reeve_cohort;

/* The share of its threshold that `amount` is. */
float reeve_gauge_share(reeve_gauge gauge, float amount);

/* Adds an episode that began at `began`, from the address with that hash. */
void reeve_cohort_add(reeve_cohort *cohort, reeve_judgement *judgement, uint32_t address,
                      reeve_time began, reeve_time now);

/* A browser passed the check on its way to the target with that hash. */
void reeve_cohort_note_passer(reeve_cohort *cohort, uint32_t target);

/* Takes what the surge gauge has gathered in `time` for the ordinary rate. */
void reeve_cohort_accept_surge(reeve_cohort *cohort, reeve_time time);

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
float reeve_cohort_abuse_rate(const reeve_cohort *cohort);
const char *reeve_cohort_cause(const reeve_cohort *cohort);
reeve_model_cohort reeve_cohort_publish(const reeve_cohort *cohort, reeve_time now);
