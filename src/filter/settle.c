/* What follows from one episode: its verdict, what its cohort learns, and what the learner does. */
#include "filter/knowledge.h"
#include "filter/reward.h"

#define READING_MEMORY REEVE_HOUR
#define LESSON_PERIOD (REEVE_SECOND / 4)

enum {
    LULL_PRESSURE = 2,
    CALM_PRESSURE = 8,
    SUSPECTS_REMEMBERED = 12,
    READERS_PER_TRAINING = 8,
    LESSONS_PER_PERIOD = 64, /* for each cohort */
    LESSONS_OF_ALL = 2048    /* in a period, after which a cohort gets only its first */
};

static const float excused_share = 0.1F;
static const float spared_share_of_shift = 0.6F;
static const float variety_of_monitors = 60;

/* Readers in calm times are most of all visits, and only confirm that the learner should pass. */
static bool is_routine(const reeve_trainer *trainer, const reeve_report *report, float unwanted)
{
    return unwanted < REEVE_WANTED_BELOW && reeve_kind_is_browser(report->context.kind) &&
           report->reason == REEVE_REASON_CALM && trainer->rules.settings.own_policy_count == 0 &&
           report->visit % READERS_PER_TRAINING != 0;
}

static void train_on(reeve_trainer *trainer, const reeve_report *report, const reeve_traits *traits,
                     const reeve_cohort_keys *keys, float unwanted)
{
    if (trainer->options.frozen || is_routine(trainer, report, unwanted)) {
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
    reeve_traits traits = reeve_trainer_traits(trainer, &report->context);
    reeve_cohort_keys keys = reeve_trainer_cohort_keys(trainer, &report->context);
    train_on(trainer, report, &traits, &keys, unwanted);
}

/* A check passed late arrives without its page, and belongs to the newcomers who meet checks. */
static void place_late_pass(reeve_episode *episode)
{
    reeve_report *report = &episode->report;
    if (reeve_tally_passed_check(&report->tally) &&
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

/* Notes `key`, and tells whether it was last noted less than `memory` ago. */
static bool note_again(reeve_trainer *trainer, uint64_t key, reeve_time memory, reeve_time now)
{
    reeve_second *noted_at = reeve_table_claim(&trainer->targets, key, reeve_second_of(now));
    bool again = reeve_second_within(*noted_at, memory, now);
    *noted_at = reeve_second_of(now);
    return again;
}

/* Tools with a record are not suspected for asking for the same pages round and round. */
static bool is_roaming(reeve_trainer *trainer, reeve_cohort *cohort, const reeve_context *context,
                       reeve_time now)
{
    if (context->kind != REEVE_KIND_READ || context->standing == REEVE_STANDING_NEW ||
        context->progress == REEVE_PROGRESS_HABIT) {
        return false;
    }
    uint64_t target = reeve_hash_mix(cohort->key, context->target);
    cohort->variety += note_again(trainer, target, READING_MEMORY, now) ? 0 : 1;
    return cohort->variety > variety_of_monitors;
}

static reeve_judgement judge(reeve_trainer *trainer, reeve_episode *episode, reeve_cohort *cohort,
                             uint64_t site_key, const reeve_traits *traits, reeve_time now)
{
    const reeve_context *context = &episode->report.context;
    bool roaming = is_roaming(trainer, cohort, context, now);
    uint64_t target = reeve_target_key(site_key, context);
    bool heard_of = reeve_table_find(&trainer->targets, target) != NULL;
    reeve_second *read_at = reeve_table_claim(&trainer->targets, target, reeve_second_of(now));
    reeve_circumstances circumstances = {
        .alarmed = cohort->alarmed_since != 0,
        .troubled = reeve_cohort_is_troubled(cohort) &&
                    (!traits || reeve_profile_compare(&cohort->profile, traits).unfamiliar == 0),
        .surging = cohort->alarmed_since != 0 && cohort->cause == REEVE_GAUGE_SURGE,
        .broad = reeve_recent_add(&cohort->targets, context->target),
        .read_by_people = reeve_second_within(*read_at, READING_MEMORY, now),
        .unheard_of = !heard_of,
        .roaming = roaming,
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

/* Where a few scanners do the harm, the honest tools seen meanwhile would outnumber them. */
static bool is_profiled(reeve_cohort *cohort, float unwanted)
{
    if (cohort->kind != REEVE_KIND_NAVIGATION && !cohort->alarmed_since) {
        bool offenders_lead = cohort->offenders_harm >
                              cohort->levels[REEVE_GAUGE_HARM] + cohort->levels[REEVE_GAUGE_TRAWL];
        if (offenders_lead && !cohort->profiles_offenders) {
            reeve_profile_forget_unwanted(&cohort->profile);
        }
        cohort->profiles_offenders = offenders_lead;
    }
    return unwanted >= (cohort->profiles_offenders ? REEVE_UNWANTED_FROM : REEVE_SUSPECT_FROM);
}

/* The spared stay out of the profile, unless they have become most of the abuse. */
static bool has_shifted(reeve_cohort *cohort, const reeve_report *report,
                        const reeve_judgement *judgement)
{
    if (judgement->unwanted >= REEVE_SUSPECT_FROM && !judgement->own_fault) {
        float spared = report->reason == REEVE_REASON_DIFFERS ? 1 : 0;
        cohort->spared_share += (spared - cohort->spared_share) / SUSPECTS_REMEMBERED;
    }
    return cohort->spared_share > spared_share_of_shift && !reeve_cohort_is_quiet(cohort);
}

/* One lasting visit must not make its own agent, network and habits seem the abuse's rule. */
static bool is_unprofiled(reeve_trainer *trainer, const reeve_cohort *cohort,
                          const reeve_report *report)
{
    const reeve_context *context = &report->context;
    return (context->standing == REEVE_STANDING_NEW && context->progress == REEVE_PROGRESS_NONE) ||
           !note_again(trainer, reeve_hash_mix(cohort->key + context->progress, report->visit),
                       REEVE_DAY, report->time);
}

static void teach_profile(reeve_trainer *trainer, reeve_cohort *cohort, const reeve_report *report,
                          const reeve_traits *traits, const reeve_judgement *judgement, bool heard)
{
    bool shifted = has_shifted(cohort, report, judgement);
    bool trickles = judgement->gauges[REEVE_GAUGE_FLOOD] > 0 &&
                    judgement->gauges[REEVE_GAUGE_HARM] <= 0 && !judgement->probed &&
                    cohort->pressure < CALM_PRESSURE && !cohort->alarmed_since;
    bool telling = !trickles && (report->reason != REEVE_REASON_DIFFERS || shifted) &&
                   (heard || cohort->alarmed_since) &&
                   (!judgement->own_fault || judgement->gauges[REEVE_GAUGE_OFFENCE] > 0);
    if (judgement->unwanted < REEVE_UNWANTED_FROM && cohort->pressure < CALM_PRESSURE &&
        !cohort->alarmed_since) {
        bool added = reeve_profile_add_product(&cohort->profile, traits);
        cohort->hasty_products =
            cohort->pressure < LULL_PRESSURE ? 0 : cohort->hasty_products + added;
    } else if (cohort->pressure >= CALM_PRESSURE) {
        /* They were the first of the abuse. */
        reeve_profile_drop_products(&cohort->profile, cohort->hasty_products);
        cohort->hasty_products = 0;
    }
    if (is_profiled(cohort, judgement->unwanted) && telling &&
        is_unprofiled(trainer, cohort, report)) {
        reeve_profile_add_unwanted(&cohort->profile, traits);
        *(reeve_context *)reeve_table_claim(&trainer->examples, cohort->key,
                                            reeve_second_of(report->time)) = report->context;
    } else if (judgement->unwanted < REEVE_WANTED_BELOW) {
        reeve_profile_add_wanted(&cohort->profile, traits);
    } else if (judgement->unwanted >= REEVE_SUSPECT_FROM &&
               report->reason == REEVE_REASON_DIFFERS) {
        reeve_profile_discredit(&cohort->profile, traits);
    }
}

/* A flood teaches nothing that a sample of it does not. What is rare in a flood always counts. */
static bool is_lesson(reeve_trainer *trainer, reeve_cohort *cohort, const reeve_report *report,
                      reeve_time now)
{
    if (cohort->lessons_period != now / LESSON_PERIOD) {
        cohort->lessons_period = now / LESSON_PERIOD;
        cohort->lessons = 0;
    }
    if (trainer->lessons_period != cohort->lessons_period) {
        trainer->lessons_period = cohort->lessons_period;
        trainer->lessons = 0;
    }
    bool has_turn =
        ++cohort->lessons <= (trainer->lessons < LESSONS_OF_ALL ? LESSONS_PER_PERIOD : 1);
    trainer->lessons += has_turn;
    return has_turn || report->reason == REEVE_REASON_SAMPLED ||
           report->reason == REEVE_REASON_DIFFERS || reeve_tally_passed_check(&report->tally);
}

/* Some browsers in any crowd ignore the beacon, so the others' writes excuse a share of blind ones.
 */
static void excuse_blind_writes(reeve_trainer *trainer, const reeve_report *report)
{
    const uint32_t *counts = report->tally.counts;
    if (!reeve_kind_is_browser(report->context.kind) ||
        report->context.standing == REEVE_STANDING_NEW || counts[REEVE_SIGN_WRITES] == 0 ||
        counts[REEVE_SIGN_BLIND_WRITES] > 0) {
        return;
    }
    reeve_context newcomer = report->context;
    newcomer.standing = REEVE_STANDING_NEW;
    reeve_cohort *cohort = reeve_trainer_find_cohort(trainer, &newcomer);
    if (cohort) {
        cohort->levels[REEVE_GAUGE_HARM] =
            REEVE_MAX(cohort->levels[REEVE_GAUGE_HARM] - excused_share, 0);
    }
}

void reeve_trainer_settle(reeve_trainer *trainer, reeve_episode *episode, reeve_time now)
{
    place_late_pass(episode);
    excuse_blind_writes(trainer, &episode->report);
    const reeve_report *report = &episode->report;
    reeve_cohort_keys keys = reeve_trainer_cohort_keys(trainer, &report->context);
    reeve_cohort *cohort = reeve_trainer_claim_cohort(trainer, &keys, &report->context, now);
    bool lesson = is_lesson(trainer, cohort, report, now);
    reeve_traits traits =
        lesson ? reeve_trainer_traits(trainer, &report->context) : (reeve_traits){0};
    reeve_judgement judgement =
        judge(trainer, episode, cohort, keys.site, lesson ? &traits : NULL, now);
    if (cohort->alarmed_since && judgement.explained != 0) {
        reeve_cohort_note_passer(cohort, report->context.target);
    }
    bool heard = reeve_trainer_weigh(trainer, cohort, keys.site, report, &judgement, now);
    if (lesson) {
        teach_profile(trainer, cohort, report, &traits, &judgement, heard);
        train_on(trainer, report, &traits, &keys, judgement.unwanted);
    }
    if (cohort->key == keys.family) {
        reeve_trainer_raise_shape(trainer, &keys, cohort, &report->context,
                                  judgement.unwanted < REEVE_WANTED_BELOW, now);
    }
    if (lesson) {
        reeve_trainer_weigh_across_sites(trainer, report, &traits, judgement, now);
    }
    trainer->changed |= trainer->rules.settings.own_policy_count > 0;
    tell(trainer, report, judgement.unwanted);
}
