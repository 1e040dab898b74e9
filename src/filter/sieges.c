/* Abuse that moves from one cohort to another, by changing its disguise or its site. */
#include "filter/gauges.h"
#include "filter/knowledge.h"

#define BURSTS_HALF_LIFE (10 * REEVE_MINUTE)
#define SIEGE_MEMORY (3 * REEVE_MINUTE)

/* A cohort takes over a siege when its pressure reaches both. */
static const float take_over_share = 0.25F;
static const float take_over_pressure = 5;

static const float many_bursts = 3;

static float siege_pressure(const reeve_trainer *trainer, uint64_t key, reeve_time now)
{
    const reeve_siege *siege = reeve_table_find(&trainer->sieges, key);
    return siege && reeve_second_within(siege->seen, SIEGE_MEMORY, now) ? siege->pressure : 0;
}

/* In a crowd the few who ignore the beacon are many, but the others outweigh them. */
static float net_pressure(const reeve_cohort *cohort)
{
    return cohort->kind == REEVE_KIND_NAVIGATION ? fminf(cohort->pressure, cohort->rising_doubt)
           : reeve_kind_is_browser(cohort->kind) ? 0
                                                 : cohort->pressure;
}

/* Abuse that leaves each disguise before it is learnt shows as one burst after another. */
static bool is_one_of_many_bursts(reeve_trainer *trainer, reeve_cohort *cohort, uint64_t site,
                                  reeve_time now)
{
    if (net_pressure(cohort) < take_over_pressure) {
        cohort->bursting = cohort->bursting && net_pressure(cohort) >= take_over_pressure / 4;
        return false;
    }
    reeve_second second = reeve_second_of(now);
    reeve_siege *siege = reeve_table_claim(&trainer->sieges, site, second);
    reeve_time elapsed = REEVE_MAX((reeve_time)second - siege->burst_at, 0) * REEVE_SECOND;
    float bursts = siege->bursts * reeve_fading(elapsed, BURSTS_HALF_LIFE);
    if (!cohort->bursting) {
        cohort->bursting = true;
        bursts += siege->burst_in != (uint32_t)cohort->key ? 1 : 0;
        siege->bursts = bursts;
        siege->burst_in = (uint32_t)cohort->key;
        siege->burst_at = second;
    }
    return bursts >= many_bursts;
}

/* Abuse that changes its disguise keeps its rate, and abuse that changes site keeps its looks. */
static void expect_abuse(reeve_trainer *trainer, reeve_cohort *cohort, uint64_t site,
                         uint64_t client, reeve_time now)
{
    float on_site = siege_pressure(trainer, site, now);
    float to_take_over = fmaxf(take_over_share * on_site, take_over_pressure);
    bool takes_over = on_site > 0 && cohort->pressure >= to_take_over;
    bool moves_in =
        siege_pressure(trainer, client, now) > 0 && cohort->pressure >= take_over_pressure;
    bool expected = is_one_of_many_bursts(trainer, cohort, site, now) || takes_over || moves_in;
    /* Without a beacon, a swarm of browsers raises doubt without being suspect. */
    bool doubted =
        on_site > 0 && cohort->rising_doubt >= to_take_over && cohort->last_pass < now - REEVE_HOUR;
    cohort->expects_abuse = expected ? 1U << REEVE_GAUGE_HARM | 1U << REEVE_GAUGE_OFFENCE |
                                           1U << REEVE_GAUGE_FLOOD | 1U << REEVE_GAUGE_DOUBT
                            : doubted ? 1U << REEVE_GAUGE_DOUBT
                                      : 0;
}

static void note_siege(reeve_trainer *trainer, const reeve_cohort *cohort, uint64_t key,
                       reeve_time now)
{
    reeve_second second = reeve_second_of(now);
    reeve_siege *siege = reeve_table_claim(&trainer->sieges, key, second);
    if (cohort->pressure >= siege_pressure(trainer, key, now) / 2) {
        siege->seen = second;
        siege->pressure = cohort->pressure;
    }
    siege->fought_at = reeve_cohort_is_quiet(cohort) ? siege->fought_at : second;
}

void reeve_trainer_follow_sieges(reeve_trainer *trainer, reeve_cohort *cohort, uint64_t site_key,
                                 const reeve_context *context, reeve_time now)
{
    uint64_t client = reeve_context_client(context);
    if (cohort->alarmed_since) {
        cohort->expects_abuse = 0;
        note_siege(trainer, cohort, site_key, now);
        note_siege(trainer, cohort, client, now);
    } else {
        expect_abuse(trainer, cohort, site_key, client, now);
    }
}

void reeve_trainer_review(reeve_trainer *trainer, reeve_cohort *cohort, reeve_time now)
{
    const reeve_siege *siege =
        cohort->alarmed_since && cohort->lull > 0
            ? reeve_table_find(&trainer->sieges,
                               reeve_site_key(&trainer->keys.tables, cohort->site))
            : NULL;
    cohort->fought_at = siege ? siege->fought_at * REEVE_SECOND : 0;
    trainer->changed |= reeve_cohort_review(cohort, now);
}

/*
 * A swarm that is spread over many sites is too thin on each to be learnt there. While its sort is
 * abusing one site, its visits to all of them also feed a cohort without a site, in which each
 * site has the say of one address.
 */
void reeve_trainer_weigh_across_sites(reeve_trainer *trainer, const reeve_report *report,
                                      uint64_t site_key, const reeve_traits *traits,
                                      reeve_judgement judgement, reeve_time now)
{
    uint64_t key = reeve_context_client(&report->context);
    reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, key);
    if (!(cohort && cohort->alarmed_since) && siege_pressure(trainer, key, now) == 0) {
        return;
    }
    cohort = reeve_trainer_claim_siteless_cohort(trainer, &report->context, now);
    bool suspect = judgement.unwanted >= REEVE_SUSPECT_FROM && !judgement.own_fault;
    judgement = (reeve_judgement){.unwanted = judgement.unwanted,
                                  .own_fault = judgement.own_fault,
                                  .gauges[REEVE_GAUGE_HARM] = suspect ? 1 : -1};
    bool heard = reeve_trainer_limit_voice(trainer, cohort, report, site_key, &judgement, now);
    reeve_cohort_add(cohort, &judgement, (uint32_t)site_key, 1, report->time, now);
    if (suspect && heard && report->reason != REEVE_REASON_DIFFERS) {
        reeve_trainer_profile_abuse(trainer, cohort, &report->context, traits, now);
    } else if (suspect) {
        reeve_profile_discredit(&cohort->profile, traits);
    } else if (judgement.unwanted < REEVE_WANTED_BELOW) {
        reeve_profile_add_wanted(&cohort->profile, traits);
    }
    trainer->changed |= reeve_cohort_review(cohort, now);
    reeve_trainer_watch(trainer, cohort);
}
