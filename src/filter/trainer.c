#include "filter/trainer.h"

#include "filter/knowledge.h"

#define PARDON_LIFETIME (2 * REEVE_DAY)

enum {
    WATCHED_PLACES_TRIED = 16,
    KEEP_RECORD_SECONDS_MAX = 86400
};

/* Enough to tip a doubtful context, and too little to condemn a good one. */
static const float odds_of_blamed_visit = 0.7F;

#define SAVED_VIEW(memory, capacity, type) reeve_table_view(memory, capacity, sizeof(type))
#define VIEW(memory, capacity, type) reeve_table_view_grouped(memory, capacity, sizeof(type))

static reeve_learner_options learner_options(const reeve_trainer_options *options)
{
    return (reeve_learner_options){.kind = options->learner,
                                   .actions = REEVE_POLICIES_MAX,
                                   .live = true,
                                   .key = reeve_keys_derive(&options->secret).tables};
}

size_t reeve_trainer_size(const reeve_trainer_options *options)
{
    reeve_learner_options learner = learner_options(options);
    return sizeof(reeve_trainer) + reeve_learner_size(&learner);
}

reeve_trainer *reeve_trainer_init(void *memory, const reeve_trainer_options *options)
{
    reeve_trainer *trainer = memory;
    reeve_knowledge *knowledge = &trainer->knowledge;
    reeve_learner_options learner = learner_options(options);
    trainer->options = *options;
    trainer->keys = reeve_keys_derive(&options->secret);
    trainer->rules = REEVE_RULES_DEFAULT;
    trainer->cohorts = SAVED_VIEW(knowledge->cohorts, REEVE_COHORTS_CAPACITY, reeve_cohort);
    trainer->shapes = SAVED_VIEW(knowledge->shapes, REEVE_SHAPES_CAPACITY, reeve_young_shape);
    trainer->records = SAVED_VIEW(knowledge->records, REEVE_RECORDS_CAPACITY, reeve_second);
    trainer->targets = VIEW(trainer->target_memory, REEVE_TARGETS_CAPACITY, reeve_second);
    trainer->voices = VIEW(trainer->voice_memory, REEVE_VOICES_CAPACITY, reeve_voice);
    trainer->examples = VIEW(trainer->example_memory, REEVE_EXAMPLES_CAPACITY, reeve_context);
    trainer->sieges = VIEW(trainer->siege_memory, REEVE_SIEGES_CAPACITY, reeve_siege);
    trainer->agents = &trainer->agent_memory;
    trainer->learner = reeve_learner_init(trainer + 1, &learner);
    trainer->learner_size = reeve_learner_size(&learner);
    trainer->changed = true;
    return trainer;
}

void reeve_trainer_set_rules(reeve_trainer *trainer, const reeve_rules *rules)
{
    trainer->rules = *rules;
    trainer->changed = true;
}

void reeve_trainer_set_fleet(reeve_trainer *trainer, const reeve_fleet_terms *fleet)
{
    trainer->changed |= memcmp(&trainer->fleet, fleet, sizeof *fleet) != 0;
    trainer->fleet = *fleet;
}

/* A grant that nobody comes to spend would hold its place for ever. One in use is soon back. */
static void watch_in_place_of_calm(reeve_trainer *trainer, const reeve_cohort *cohort)
{
    size_t start = (size_t)reeve_hash_mix(cohort->key, (uint64_t)cohort->updated);
    for (size_t i = 0; i < WATCHED_PLACES_TRIED; i++) {
        uint64_t *place = &trainer->watched[(start + i) % trainer->watched_count];
        const reeve_cohort *holder = reeve_table_find(&trainer->cohorts, *place);
        if (!holder || !holder->alarmed_since) {
            *place = cohort->key;
            trainer->changed = true;
            return;
        }
    }
}

void reeve_trainer_watch(reeve_trainer *trainer, const reeve_cohort *cohort)
{
    /* Those without an alarm must leave room for alarms, and in the model for their calm kin. */
    bool pressing = reeve_cohort_is_pressing(cohort);
    size_t room = REEVE_PUBLISHED_COHORTS_MAX / (cohort->alarmed_since ? 1 : pressing ? 2 : 4);
    if (!reeve_cohort_needs_attention(cohort) || (!pressing && trainer->watched_count >= room)) {
        return;
    }
    for (size_t i = 0; i < trainer->watched_count; i++) {
        if (trainer->watched[i] == cohort->key) {
            return;
        }
    }
    if (trainer->watched_count < room) {
        trainer->watched[trainer->watched_count++] = cohort->key;
    } else {
        watch_in_place_of_calm(trainer, cohort);
    }
}

static void note_record(reeve_trainer *trainer, const reeve_report *report, reeve_time now)
{
    reeve_second second = reeve_second_of(now);
    if (report->record != 0) {
        reeve_second *since = reeve_table_claim(&trainer->records, report->record, second);
        *since = *since != 0 ? *since : reeve_second_of(report->time);
        /* The longer a record, the harder it is for newcomers to push it out. */
        reeve_table_rank(&trainer->records, since,
                         second + REEVE_MIN(second - *since, KEEP_RECORD_SECONDS_MAX));
    }
    reeve_second *forfeited = report->tally.counts[REEVE_SIGN_OFFENCES] > 0
                                  ? reeve_table_find(&trainer->records, report->visit)
                                  : NULL;
    if (forfeited) {
        *forfeited = 0;
    }
}

static void settle_due(reeve_trainer *trainer, reeve_time now)
{
    for (reeve_episode *episode; (episode = reeve_episodes_take_due(&trainer->episodes, now));) {
        reeve_trainer_foresee(trainer);
        reeve_trainer_settle(trainer, episode, now);
    }
}

void reeve_trainer_absorb(reeve_trainer *trainer, const reeve_batch *batch, reeve_time now)
{
    reeve_episodes_expect(&trainer->episodes, batch);
    for (uint32_t i = 0; i < batch->report_count; i++) {
        const reeve_report *report = &batch->reports[i];
        settle_due(trainer, now);
        reeve_episodes_add(&trainer->episodes, report, now);
        note_record(trainer, report, now);
        reeve_cohort *sampled = report->reason == REEVE_REASON_SAMPLED
                                    ? reeve_trainer_find_cohort(trainer, &report->context)
                                    : NULL;
        if (sampled) {
            reeve_cohort_note_sample(sampled);
        }
    }
}

void reeve_trainer_advance(reeve_trainer *trainer, reeve_time now)
{
    settle_due(trainer, now);
    for (size_t i = trainer->watched_count; i-- > 0;) {
        reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, trainer->watched[i]);
        trainer->changed |= !cohort;
        if (cohort) {
            reeve_trainer_review(trainer, cohort, now);
        }
        if (!cohort || !reeve_cohort_needs_attention(cohort)) {
            trainer->watched[i] = trainer->watched[--trainer->watched_count];
        }
    }
    while (trainer->pardon_count > 0 && now - trainer->pardons[0].time > PARDON_LIFETIME) {
        memmove(trainer->pardons, trainer->pardons + 1,
                --trainer->pardon_count * sizeof(reeve_pardon));
    }
}

void reeve_trainer_relearn(reeve_trainer *trainer, const reeve_outcome *outcome)
{
    note_record(trainer, &outcome->report, outcome->report.time);
    reeve_trainer_train(trainer, &outcome->report, outcome->unwanted);
}

void reeve_trainer_blame(reeve_trainer *trainer, const reeve_outcome *outcome)
{
    reeve_trainer_train(trainer, &outcome->report,
                        REEVE_MAX(outcome->unwanted, odds_of_blamed_visit));
}

void reeve_trainer_forget(reeve_trainer *trainer, const reeve_network *network, reeve_time now)
{
    if (trainer->pardon_count == REEVE_PARDONS_MAX) {
        memmove(trainer->pardons, trainer->pardons + 1,
                --trainer->pardon_count * sizeof(reeve_pardon));
    }
    trainer->pardons[trainer->pardon_count++] = (reeve_pardon){*network, now};
    trainer->changed = true;
}
