/* What follows from one episode: it is judged, weighed in its cohort, and learnt from. */
#include "filter/knowledge.h"

#define READING_MEMORY REEVE_HOUR
#define OPENING (6 * REEVE_SECOND)
#define YOUNG_ALARM (30 * REEVE_SECOND)
#define FLOOD_PUBLISH_INTERVAL (2 * REEVE_SECOND)
#define STEADY_PUBLISH_INTERVAL (10 * REEVE_SECOND)

enum {
    KEEP_TROUBLED_SECONDS = 30 * 86400
};

static const float excused_share = 0.1F;
static const float variety_of_monitors = 60;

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

/* Every passed check is reported, so a visit that passed stands only for itself. */
static void count_pass_once(reeve_report *report)
{
    report->unreported = reeve_tally_passed_check(&report->tally) ? 0 : report->unreported;
}

/* Some browsers in any crowd ignore the beacon, so the others' writes excuse some blind ones. */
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

/* Tools with a record are not suspected for asking for the same pages round and round. */
static bool is_roaming(reeve_trainer *trainer, reeve_cohort *cohort, const reeve_context *context,
                       reeve_time now)
{
    if (context->kind != REEVE_KIND_READ || context->standing == REEVE_STANDING_NEW ||
        context->progress == REEVE_PROGRESS_HABIT) {
        return false;
    }
    uint64_t target = reeve_hash_mix(cohort->key, context->target);
    cohort->variety +=
        reeve_table_note_again(&trainer->targets, target, READING_MEMORY, now) ? 0 : 1;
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

/*
 * How long what a judgement teaches can wait for the next model. Abuse that is being refused as
 * expected changes no decision, and may go on for weeks. A flood would never let nginx rest.
 */
static reeve_time patience_of(const reeve_cohort *cohort, const reeve_report *report,
                              const reeve_judgement *judgement, reeve_time now)
{
    bool refused_rightly =
        judgement->unwanted >= REEVE_SUSPECT_FROM && report->policy != REEVE_POLICY_PASS;
    if (refused_rightly && now - cohort->alarmed_since >= YOUNG_ALARM) {
        return STEADY_PUBLISH_INTERVAL;
    }
    return reeve_cohort_reports_one_in(cohort) > 1 ? FLOOD_PUBLISH_INTERVAL : 0;
}

/* Adds the judgement to the cohort. False if its address had had its say already. */
static bool weigh(reeve_trainer *trainer, reeve_cohort *cohort, uint64_t site_key,
                  const reeve_report *report, reeve_judgement *judgement, reeve_time now)
{
    uint64_t address = reeve_trainer_address_key(trainer, &report->context);
    bool heard = reeve_trainer_limit_voice(trainer, cohort, report, address, judgement, now);
    reeve_cohort_add(cohort, judgement, (uint32_t)address, report->unreported + 1U, report->time,
                     now);
    /* A busy site's ordinary traffic is there from the start, when every page is unheard of. */
    trainer->first_verdict = trainer->first_verdict ? trainer->first_verdict : now;
    if (now >= trainer->first_verdict && now - trainer->first_verdict < OPENING) {
        reeve_cohort_accept_surge(cohort, OPENING);
    }
    reeve_trainer_follow_sieges(trainer, cohort, site_key, &report->context, now);
    trainer->changed |= reeve_cohort_review(cohort, now) ||
                        (reeve_cohort_is_pressing(cohort) &&
                         now - trainer->published >= patience_of(cohort, report, judgement, now));
    reeve_table_rank(&trainer->cohorts, cohort,
                     reeve_second_of(now) +
                         (reeve_cohort_is_troubled(cohort) ? KEEP_TROUBLED_SECONDS : 0));
    reeve_trainer_watch(trainer, cohort);
    return heard;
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

void reeve_trainer_settle(reeve_trainer *trainer, reeve_episode *episode, reeve_time now)
{
    place_late_pass(episode);
    count_pass_once(&episode->report);
    excuse_blind_writes(trainer, &episode->report);
    const reeve_report *report = &episode->report;
    reeve_cohort_keys keys = reeve_trainer_cohort_keys(trainer, &report->context);
    reeve_cohort *cohort = reeve_trainer_claim_cohort(trainer, &keys, &report->context, now);
    bool lesson = reeve_trainer_is_lesson(trainer, cohort, report, now);
    reeve_traits traits =
        lesson ? reeve_trainer_traits(trainer, &report->context) : (reeve_traits){0};
    reeve_judgement judgement =
        judge(trainer, episode, cohort, keys.site, lesson ? &traits : NULL, now);
    if (cohort->alarmed_since && judgement.explained != 0) {
        reeve_cohort_note_passer(cohort, report->context.target);
    }
    bool heard = weigh(trainer, cohort, keys.site, report, &judgement, now);
    if (lesson) {
        reeve_trainer_teach_profile(trainer, cohort, report, &traits, &judgement, heard);
        reeve_trainer_train_on(trainer, report, &traits, &keys, judgement.unwanted);
    }
    if (cohort->key == keys.family) {
        reeve_trainer_raise_shape(trainer, &keys, cohort, &report->context,
                                  judgement.unwanted < REEVE_WANTED_BELOW, now);
    }
    if (lesson) {
        reeve_trainer_weigh_across_sites(trainer, report, keys.site, &traits, judgement, now);
    }
    trainer->changed |= trainer->rules.settings.own_policy_count > 0;
    tell(trainer, report, judgement.unwanted);
}
