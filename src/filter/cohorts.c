/* The trainer's cohorts together: which one answers for a visit, and how much the visit weighs. */
#include <math.h>

#include "filter/knowledge.h"

#define VOICE_HALF_LIFE (30 * REEVE_MINUTE)
#define OPENING (6 * REEVE_SECOND)
#define YOUNG_ALARM (30 * REEVE_SECOND)
#define STEADY_PUBLISH_INTERVAL (10 * REEVE_SECOND)
#define BURSTS_HALF_LIFE (10 * REEVE_MINUTE)
#define SIEGE_MEMORY (3 * REEVE_MINUTE)

enum {
    COMMON_SHAPE_VISITS = 40,
    HARMLESS_SHAPE_VISITS = 3,
    KEEP_TROUBLED_SECONDS = 30 * 86400
};

/* The most of a threshold that one address can fill, so that no single abuser raises an alarm. */
static const float loudest_voice = 1.0F / 6;
/* Past this share a mere reader counts for less, so only long crawls add up. */
static const float loudest_reader = 1.0F / 40;
static const float persistent_reader_scale = 0.125F;

/* A cohort takes over a siege when its pressure reaches both. */
static const float take_over_share = 0.25F;
static const float take_over_pressure = 5;
static const float many_bursts = 3;

static void reset_cohort(reeve_cohort *cohort, uint64_t key, uint64_t family,
                         const reeve_context *context, reeve_time now)
{
    *cohort = (reeve_cohort){.key = key, .family = family, .updated = now, .kind = context->kind};
    reeve_span_copy(reeve_span_of(context->site), cohort->site, sizeof cohort->site);
}

static reeve_cohort *claim_cohort(reeve_trainer *trainer, uint64_t key, uint64_t family,
                                  const reeve_context *context, reeve_time now)
{
    reeve_cohort *cohort = reeve_table_claim(&trainer->cohorts, key, reeve_second_of(now));
    if (cohort->key != key) {
        reset_cohort(cohort, key, family, context, now);
    }
    return cohort;
}

reeve_cohort_keys reeve_trainer_cohort_keys(const reeve_trainer *trainer,
                                            const reeve_context *context)
{
    return reeve_context_cohort(context, reeve_site_key(&trainer->keys.tables, context->site));
}

reeve_cohort *reeve_trainer_find_cohort(const reeve_trainer *trainer, const reeve_context *context)
{
    reeve_cohort_keys keys = reeve_trainer_cohort_keys(trainer, context);
    reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, keys.cohort);
    return cohort ? cohort : reeve_table_find(&trainer->cohorts, keys.family);
}

reeve_cohort *reeve_trainer_claim_cohort(reeve_trainer *trainer, const reeve_cohort_keys *keys,
                                         const reeve_context *context, reeve_time now)
{
    reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, keys->cohort);
    return cohort ? cohort : claim_cohort(trainer, keys->family, keys->family, context, now);
}

/* Gives a shape its own cohort once it is harmless, or common while its family is at peace. */
void reeve_trainer_raise_shape(reeve_trainer *trainer, const reeve_cohort_keys *keys,
                               reeve_cohort *family, const reeve_context *context, bool wanted,
                               reeve_time now)
{
    reeve_young_shape *shape =
        reeve_table_claim(&trainer->shapes, keys->cohort, reeve_second_of(now));
    uint16_t *count = wanted ? &shape->wanted : &shape->others;
    REEVE_STEP_UP(*count, UINT16_MAX);
    bool harmless = shape->wanted >= HARMLESS_SHAPE_VISITS && shape->wanted > shape->others;
    bool common =
        shape->wanted + shape->others >= COMMON_SHAPE_VISITS && !reeve_cohort_is_troubled(family);
    if (!harmless && !common) {
        return;
    }
    /* A common shape takes the family's evidence with it, as most of that is its own. */
    reeve_cohort inherited = *family;
    if (!harmless) {
        reset_cohort(family, keys->family, keys->family, context, now);
    }
    reeve_cohort *cohort = claim_cohort(trainer, keys->cohort, keys->family, context, now);
    if (!harmless) {
        inherited.key = keys->cohort;
        *cohort = inherited;
        reeve_trainer_watch(trainer, cohort);
    }
    trainer->changed |= reeve_cohort_needs_attention(&inherited);
}

/* Scales the amounts of one sign down to what is left of `most`, and returns the scale. */
static float spend_voice(reeve_judgement *judgement, float sign, float *spent, float most,
                         float scale)
{
    float share = 0;
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        share = fmaxf(share, reeve_gauge_share(gauge, sign * judgement->gauges[gauge]));
    }
    if (share <= 0) {
        return 1;
    }
    scale *= fminf(fmaxf(most - *spent, 0) / share, 1);
    *spent += share * scale;
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        judgement->gauges[gauge] *= sign * judgement->gauges[gauge] > 0 ? scale : 1;
    }
    return scale;
}

/* Limits the judgement to what is left of its address's say, either way. False if nothing is. */
static bool limit_voice(reeve_trainer *trainer, const reeve_cohort *cohort,
                        const reeve_report *report, uint64_t address, reeve_judgement *judgement,
                        reeve_time now)
{
    reeve_second second = reeve_second_of(now);
    reeve_voice *voice =
        reeve_table_claim(&trainer->voices, reeve_voice_key(address, cohort->key), second);
    reeve_time elapsed = REEVE_MAX((reeve_time)second - voice->updated, 0) * REEVE_SECOND;
    float fading = exp2f(-(float)elapsed / VOICE_HALF_LIFE);
    *voice = (reeve_voice){second, voice->share * fading, voice->praise * fading};
    bool grave =
        judgement->unwanted >= REEVE_UNWANTED_FROM || report->context.kind == REEVE_KIND_NAVIGATION;
    spend_voice(judgement, -1, &voice->praise, loudest_voice, 1);
    float scale = spend_voice(judgement, 1, &voice->share, loudest_voice,
                              grave || voice->share < loudest_reader ? 1 : persistent_reader_scale);
    judgement->checks *= judgement->checks > 0 ? scale : 1;
    return scale >= persistent_reader_scale;
}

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
    float bursts = siege->bursts * exp2f(-(float)elapsed / BURSTS_HALF_LIFE);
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
static void follow_sieges(reeve_trainer *trainer, reeve_cohort *cohort, uint64_t site_key,
                          const reeve_context *context, reeve_time now)
{
    uint64_t keys[] = {site_key, reeve_context_client(context)};
    if (!cohort->alarmed_since) {
        float on_site = siege_pressure(trainer, keys[0], now);
        float to_take_over = fmaxf(take_over_share * on_site, take_over_pressure);
        bool takes_over = on_site > 0 && cohort->pressure >= to_take_over;
        bool moves_in =
            siege_pressure(trainer, keys[1], now) > 0 && cohort->pressure >= take_over_pressure;
        bool expected =
            is_one_of_many_bursts(trainer, cohort, keys[0], now) || takes_over || moves_in;
        /* Where no beacon can be offered, a swarm of browsers raises doubt without being suspect.
         */
        bool doubted = on_site > 0 && cohort->rising_doubt >= to_take_over &&
                       cohort->last_pass < now - REEVE_HOUR;
        cohort->expects_abuse = expected ? 1U << REEVE_GAUGE_HARM | 1U << REEVE_GAUGE_OFFENCE |
                                               1U << REEVE_GAUGE_FLOOD | 1U << REEVE_GAUGE_DOUBT
                                : doubted ? 1U << REEVE_GAUGE_DOUBT
                                          : 0;
        return;
    }
    cohort->expects_abuse = 0;
    for (size_t i = 0; i < REEVE_COUNT(keys); i++) {
        reeve_second second = reeve_second_of(now);
        reeve_siege *siege = reeve_table_claim(&trainer->sieges, keys[i], second);
        if (cohort->pressure >= siege_pressure(trainer, keys[i], now) / 2) {
            siege->seen = second;
            siege->pressure = cohort->pressure;
        }
        siege->fought_at = reeve_cohort_is_quiet(cohort) ? siege->fought_at : second;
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

/* Abuse that is being refused as expected changes no decision, and may go on for weeks. */
static bool is_news(const reeve_cohort *cohort, const reeve_report *report,
                    const reeve_judgement *judgement, reeve_time now)
{
    bool refused_rightly =
        judgement->unwanted >= REEVE_SUSPECT_FROM && report->policy != REEVE_POLICY_PASS;
    return !refused_rightly || now - cohort->alarmed_since < YOUNG_ALARM;
}

/*
 * A swarm that is spread over many sites is too thin on each to be learnt there. While its sort is
 * abusing one site, its visits to all of them also feed a cohort without a site, in which each
 * site has the say of one address.
 */
void reeve_trainer_weigh_across_sites(reeve_trainer *trainer, const reeve_report *report,
                                      const reeve_traits *traits, reeve_judgement judgement,
                                      reeve_time now)
{
    uint64_t key = reeve_context_client(&report->context);
    reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, key);
    if (!(cohort && cohort->alarmed_since) && siege_pressure(trainer, key, now) == 0) {
        return;
    }
    reeve_context anywhere = {.kind = report->context.kind, .site = REEVE_MANY_SITES};
    cohort = claim_cohort(trainer, key, key, &anywhere, now);
    bool suspect = judgement.unwanted >= REEVE_SUSPECT_FROM && !judgement.own_fault;
    judgement = (reeve_judgement){.unwanted = judgement.unwanted,
                                  .own_fault = judgement.own_fault,
                                  .gauges[REEVE_GAUGE_HARM] = suspect ? 1 : -1};
    uint64_t site = reeve_site_key(&trainer->keys.tables, report->context.site);
    bool heard = limit_voice(trainer, cohort, report, site, &judgement, now);
    reeve_cohort_add(cohort, &judgement, (uint32_t)site, report->time, now);
    if (suspect && heard && report->reason != REEVE_REASON_DIFFERS) {
        reeve_profile_add_unwanted(&cohort->profile, traits);
        reeve_context *example = reeve_table_claim(&trainer->examples, key, reeve_second_of(now));
        *example = report->context;
        memcpy(example->site, anywhere.site, sizeof example->site);
    } else if (suspect) {
        reeve_profile_discredit(&cohort->profile, traits);
    } else if (judgement.unwanted < REEVE_WANTED_BELOW) {
        reeve_profile_add_wanted(&cohort->profile, traits);
    }
    trainer->changed |= reeve_cohort_review(cohort, now);
    reeve_trainer_watch(trainer, cohort);
}

bool reeve_trainer_weigh(reeve_trainer *trainer, reeve_cohort *cohort, uint64_t site_key,
                         const reeve_report *report, reeve_judgement *judgement, reeve_time now)
{
    uint64_t address = reeve_trainer_address_key(trainer, &report->context);
    bool heard = limit_voice(trainer, cohort, report, address, judgement, now);
    reeve_cohort_add(cohort, judgement, (uint32_t)address, report->time, now);
    /* A busy site's ordinary traffic is there from the start, when every page is unheard of. */
    trainer->first_verdict = trainer->first_verdict ? trainer->first_verdict : now;
    if (now >= trainer->first_verdict && now - trainer->first_verdict < OPENING) {
        reeve_cohort_accept_surge(cohort, OPENING);
    }
    follow_sieges(trainer, cohort, site_key, &report->context, now);
    trainer->changed |=
        reeve_cohort_review(cohort, now) ||
        (reeve_cohort_is_pressing(cohort) && (is_news(cohort, report, judgement, now) ||
                                              now - trainer->published >= STEADY_PUBLISH_INTERVAL));
    reeve_table_rank(&trainer->cohorts, cohort,
                     reeve_second_of(now) +
                         (reeve_cohort_is_troubled(cohort) ? KEEP_TROUBLED_SECONDS : 0));
    reeve_trainer_watch(trainer, cohort);
    return heard;
}
