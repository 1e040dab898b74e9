/* Which episodes are worth learning from, and how one trains the learner. */
#include "filter/knowledge.h"
#include "filter/reward.h"

#define LESSON_PERIOD (REEVE_SECOND / 4)

enum {
    READERS_PER_TRAINING = 8,
    LESSONS_PER_PERIOD = 64, /* for each cohort */
    LESSONS_OF_ALL = 2048    /* in a period, after which a cohort gets only its first */
};

/* A flood teaches nothing that a sample of it does not. What is rare in a flood always counts. */
bool reeve_trainer_is_lesson(reeve_trainer *trainer, reeve_cohort *cohort,
                             const reeve_report *report, reeve_time now)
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

/* Readers in calm times are most of all visits, and only confirm that the learner should pass. */
static bool is_routine(const reeve_trainer *trainer, const reeve_report *report, float unwanted)
{
    return unwanted < REEVE_WANTED_BELOW && reeve_kind_is_browser(report->context.kind) &&
           report->reason == REEVE_REASON_CALM && trainer->rules.settings.own_policy_count == 0 &&
           report->visit % READERS_PER_TRAINING != 0;
}

void reeve_trainer_train_on(reeve_trainer *trainer, const reeve_report *report,
                            const reeve_traits *traits, const reeve_cohort_keys *keys,
                            float unwanted)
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
    reeve_trainer_train_on(trainer, report, &traits, &keys, unwanted);
}
