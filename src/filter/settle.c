/* What follows from one episode: its verdict, what its cohort learns, and what the learner does. */
#include <math.h>

#include "filter/knowledge.h"
#include "filter/reward.h"

#define VOICE_HALF_LIFE (30 * REEVE_MINUTE)
#define READING_MEMORY REEVE_HOUR
#define SIEGE_MEMORY (3 * REEVE_MINUTE)

enum {
    COMMON_SHAPE_VISITS = 40,
    HARMLESS_SHAPE_VISITS = 3,
    KEEP_TROUBLED_SECONDS = 30 * 86400
};

/* The most of a threshold that one address can fill, so that no single abuser raises an alarm. */
static const float loudest_offender = 1.0F / 6;
static const float loudest_reader = 1.0F / 40;

/* A cohort takes over a siege when its pressure reaches both. */
static const float take_over_share = 0.25F;
static const float take_over_pressure = 6;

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

static reeve_cohort_keys keys_of(const reeve_trainer *trainer, const reeve_context *context)
{
    return reeve_context_cohort(context, reeve_site_key(&trainer->keys.tables, context->site));
}

reeve_cohort *reeve_trainer_find_cohort(const reeve_trainer *trainer, const reeve_context *context)
{
    reeve_cohort_keys keys = keys_of(trainer, context);
    reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, keys.cohort);
    return cohort ? cohort : reeve_table_find(&trainer->cohorts, keys.family);
}

/* Gives a shape its own cohort once it is harmless, or common while its family is at peace. */
static void raise_shape(reeve_trainer *trainer, const reeve_cohort_keys *keys, reeve_cohort *family,
                        const reeve_context *context, bool wanted, reeve_time now)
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

/* Scales the judgement down to what is left of its address's say. False if nothing is. */
static bool limit_voice(reeve_trainer *trainer, const reeve_cohort *cohort,
                        const reeve_report *report, uint64_t address, reeve_judgement *judgement,
                        reeve_time now)
{
    float share = 0;
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        share = fmaxf(share, reeve_gauge_share(gauge, judgement->gauges[gauge]));
    }
    if (share <= 0) {
        return true;
    }
    reeve_second second = reeve_second_of(now);
    reeve_voice *voice =
        reeve_table_claim(&trainer->voices, reeve_hash_mix(address, cohort->key), second);
    reeve_time elapsed = REEVE_MAX((reeve_time)second - voice->updated, 0) * REEVE_SECOND;
    voice->share *= exp2f(-(float)elapsed / VOICE_HALF_LIFE);
    voice->updated = second;
    bool grave =
        judgement->unwanted >= REEVE_UNWANTED_FROM || report->context.kind == REEVE_KIND_NAVIGATION;
    float scale =
        fminf(fmaxf((grave ? loudest_offender : loudest_reader) - voice->share, 0) / share, 1);
    voice->share += share * scale;
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        judgement->gauges[gauge] *= judgement->gauges[gauge] > 0 ? scale : 1;
    }
    judgement->checks *= judgement->checks > 0 ? scale : 1;
    return scale > 0.25F || share * scale > loudest_reader;
}

static void train_on(reeve_trainer *trainer, const reeve_report *report, const reeve_traits *traits,
                     const reeve_cohort_keys *keys, float unwanted)
{
    if (trainer->options.frozen) {
        return;
    }
    float rewards[REEVE_POLICIES_MAX];
    reeve_action_set revealed =
        reeve_rewards_compute(report, unwanted, &trainer->rules.settings, rewards);
    reeve_description description;
    reeve_context_describe(&report->context, traits, keys, trainer->learner, &description);
    unsigned taken = revealed >> report->applied & 1 ? report->applied : REEVE_POLICY_PASS;
    reeve_learner_learn(trainer->learner, &description, taken, revealed, rewards);
}

void reeve_trainer_train(reeve_trainer *trainer, const reeve_report *report, float unwanted)
{
    reeve_traits traits = reeve_context_traits(&report->context, &trainer->keys.tables);
    reeve_cohort_keys keys = keys_of(trainer, &report->context);
    train_on(trainer, report, &traits, &keys, unwanted);
}

/* A check passed late arrives without its page, and belongs to the newcomers who meet checks. */
static void place_late_pass(reeve_episode *episode)
{
    reeve_report *report = &episode->report;
    const uint32_t *counts = report->tally.counts;
    if (counts[REEVE_SIGN_SOLVED] + counts[REEVE_SIGN_WAITED] > 0 &&
        report->context.standing == REEVE_STANDING_CLEARED &&
        report->reason == REEVE_REASON_CLEARED) {
        report->context.standing = REEVE_STANDING_NEW;
    }
}

static void tell(const reeve_trainer *trainer, const reeve_report *report, float unwanted)
{
    reeve_outcome outcome = {*report, REEVE_VERDICT_UNSURE, unwanted};
    if (unwanted < REEVE_WANTED_BELOW || unwanted >= REEVE_UNWANTED_FROM) {
        outcome.verdict =
            unwanted < REEVE_WANTED_BELOW ? REEVE_VERDICT_WANTED : REEVE_VERDICT_UNWANTED;
    }
    if (trainer->options.on_outcome) {
        trainer->options.on_outcome(&outcome, trainer->options.user);
    }
}

static reeve_judgement judge(reeve_trainer *trainer, reeve_episode *episode, reeve_cohort *cohort,
                             const reeve_traits *traits, reeve_time now)
{
    const reeve_context *context = &episode->report.context;
    uint64_t target =
        reeve_hash_mix(reeve_site_key(&trainer->keys.tables, context->site), context->target);
    bool heard_of = reeve_table_find(&trainer->targets, target) != NULL;
    reeve_second *read_at = reeve_table_claim(&trainer->targets, target, reeve_second_of(now));
    reeve_circumstances circumstances = {
        .alarmed = cohort->alarmed_since != 0,
        .troubled = reeve_cohort_is_troubled(cohort) &&
                    reeve_profile_compare(&cohort->profile, traits).unfamiliar == 0,
        .surging = cohort->alarmed_since != 0 && cohort->cause == REEVE_GAUGE_SURGE,
        .broad = reeve_recent_add(&cohort->targets, context->target),
        .read_by_people = reeve_second_within(*read_at, READING_MEMORY, now),
        .unheard_of = !heard_of,
    };
    for (int sign = 0; sign < REEVE_SIGNS; sign++) {
        episode->report.tally.counts[sign] *= !(trainer->options.ignored_signs >> sign & 1);
    }
    reeve_judgement judgement = reeve_episode_judge(episode, &circumstances);
    if (context->kind == REEVE_KIND_NAVIGATION && judgement.unwanted < REEVE_WANTED_BELOW) {
        *read_at = reeve_second_of(now);
    }
    return judgement;
}

static float siege_pressure(const reeve_trainer *trainer, uint64_t key, reeve_time now)
{
    const reeve_siege *siege = reeve_table_find(&trainer->sieges, key);
    return siege && reeve_second_within(siege->seen, SIEGE_MEMORY, now) ? siege->pressure : 0;
}

/* Abuse that changes its disguise keeps its rate, and abuse that changes site keeps its looks. */
static void follow_sieges(reeve_trainer *trainer, reeve_cohort *cohort,
                          const reeve_context *context, reeve_time now)
{
    uint64_t keys[] = {reeve_site_key(&trainer->keys.tables, context->site),
                       reeve_context_client(context)};
    if (!cohort->alarmed_since) {
        float on_site = siege_pressure(trainer, keys[0], now);
        bool takes_over =
            on_site > 0 && cohort->pressure >= fmaxf(take_over_share * on_site, take_over_pressure);
        bool moves_in =
            siege_pressure(trainer, keys[1], now) > 0 && cohort->pressure >= take_over_pressure;
        cohort->expects_abuse = takes_over || moves_in;
        return;
    }
    cohort->expects_abuse = false;
    for (size_t i = 0; i < REEVE_COUNT(keys); i++) {
        if (cohort->pressure >= siege_pressure(trainer, keys[i], now) / 2) {
            *(reeve_siege *)reeve_table_claim(&trainer->sieges, keys[i], reeve_second_of(now)) =
                (reeve_siege){reeve_second_of(now), cohort->pressure};
        }
    }
}

static void teach_cohort(reeve_trainer *trainer, reeve_cohort *cohort, const reeve_report *report,
                         const reeve_traits *traits, reeve_judgement *judgement, reeve_time now)
{
    reeve_network subscriber = reeve_address_subscriber(&report->context.address);
    uint64_t address = reeve_hash_span(&trainer->keys.tables,
                                       (reeve_span){(const char *)&subscriber, sizeof subscriber});
    bool heard = limit_voice(trainer, cohort, report, address, judgement, now);
    reeve_cohort_add(cohort, judgement, (uint32_t)address, report->time, now);
    follow_sieges(trainer, cohort, &report->context, now);
    /* Abuse that shifts shows up once the budget for the unfamiliar is spent, and the honest never
     * do. */
    bool telling = report->reason != REEVE_REASON_DIFFERS &&
                   (!judgement->own_fault || judgement->gauges[REEVE_GAUGE_HARM] > 0);
    if (judgement->unwanted >= REEVE_SUSPECT_FROM && (heard || cohort->alarmed_since) && telling) {
        reeve_profile_add_unwanted(&cohort->profile, traits);
        *(reeve_context *)reeve_table_claim(&trainer->examples, cohort->key, reeve_second_of(now)) =
            report->context;
    } else if (judgement->unwanted < REEVE_WANTED_BELOW) {
        reeve_profile_add_wanted(&cohort->profile, traits);
    }
    trainer->changed |= reeve_cohort_review(cohort, now) || reeve_cohort_needs_attention(cohort);
    reeve_table_rank(&trainer->cohorts, cohort,
                     reeve_second_of(now) +
                         (reeve_cohort_is_troubled(cohort) ? KEEP_TROUBLED_SECONDS : 0));
    reeve_trainer_watch(trainer, cohort);
}

void reeve_trainer_settle(reeve_trainer *trainer, reeve_episode *episode, reeve_time now)
{
    place_late_pass(episode);
    const reeve_report *report = &episode->report;
    reeve_cohort_keys keys = keys_of(trainer, &report->context);
    reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, keys.cohort);
    bool young = !cohort;
    if (young) {
        cohort = claim_cohort(trainer, keys.family, keys.family, &report->context, now);
    }
    reeve_traits traits = reeve_context_traits(&report->context, &trainer->keys.tables);
    reeve_judgement judgement = judge(trainer, episode, cohort, &traits, now);
    teach_cohort(trainer, cohort, report, &traits, &judgement, now);
    if (young) {
        raise_shape(trainer, &keys, cohort, &report->context,
                    judgement.unwanted < REEVE_WANTED_BELOW, now);
    }
    train_on(trainer, report, &traits, &keys, judgement.unwanted);
    trainer->changed |= trainer->rules.settings.own_policy_count > 0;
    tell(trainer, report, judgement.unwanted);
}
