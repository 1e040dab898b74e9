/* What the trainer shows to others: the model for nginx, and the alarms for the operator. */
#include "filter/knowledge.h"
#include "filter/reward.h"

#define REPUBLISH_INTERVAL REEVE_MINUTE

bool reeve_trainer_should_publish(const reeve_trainer *trainer, reeve_time now)
{
    return trainer->changed || now < trainer->published ||
           now - trainer->published >= REPUBLISH_INTERVAL;
}

static reeve_model fullest_model(const reeve_trainer *trainer)
{
    return (reeve_model){
        .keys = {trainer->keys.tables,
                 trainer->fleet.nodes > 0 ? trainer->fleet.signing : trainer->keys.signing},
        .fleet = trainer->fleet,
        .rules = trainer->rules,
        .pardons = trainer->pardons,
        .pardon_count = trainer->pardon_count,
        .cohorts = trainer->outgoing,
        .cohort_count = REEVE_PUBLISHED_COHORTS_MAX,
        .records = {(const char *)trainer->knowledge.records, REEVE_RECORDS_SIZE},
        .learner = {(const char *)trainer->learner, trainer->learner_size},
    };
}

size_t reeve_trainer_model_capacity(const reeve_trainer *trainer)
{
    reeve_model model = fullest_model(trainer);
    model.pardon_count = REEVE_PARDONS_MAX;
    return reeve_model_size(&model);
}

/* nginx falls back on the family, so the calm cohorts of a watched family are listed too. */
static size_t list_calm_kin(reeve_trainer *trainer, size_t count, reeve_time now)
{
    for (size_t place = 0; place < REEVE_COHORTS_CAPACITY && count < REEVE_PUBLISHED_COHORTS_MAX;
         place++) {
        const reeve_cohort *cohort = reeve_table_at(&trainer->cohorts, place);
        /* A set fills from its first way, so the rest of this one is empty too. */
        place |= cohort ? 0 : REEVE_TABLE_WAYS - 1;
        if (!cohort || cohort->key == cohort->family || reeve_cohort_needs_attention(cohort)) {
            continue;
        }
        const reeve_cohort *family = reeve_table_find(&trainer->cohorts, cohort->family);
        if (family && reeve_cohort_needs_attention(family)) {
            trainer->outgoing[count++] = reeve_cohort_publish(cohort, now);
        }
    }
    return count;
}

static reeve_model current_model(reeve_trainer *trainer, reeve_time now)
{
    size_t count = 0;
    bool any_alarm = false;
    bool any_wary = false;
    bool any_family = false;
    for (size_t i = 0; i < trainer->watched_count; i++) {
        const reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, trainer->watched[i]);
        if (cohort && reeve_cohort_needs_attention(cohort)) {
            reeve_model_cohort *published = &trainer->outgoing[count++];
            *published = reeve_cohort_publish(cohort, now);
            published->reports_one_in = trainer->options.judges_all ? 1 : published->reports_one_in;
            any_alarm = any_alarm || cohort->alarmed_since != 0;
            any_wary = any_wary || cohort->wary;
            any_family = any_family || cohort->key == cohort->family;
        }
    }
    reeve_model model = fullest_model(trainer);
    model.published = now;
    model.cohort_count = any_family ? list_calm_kin(trainer, count, now) : count;
    /* A calm site's model stays a few hundred bytes. */
    if (!any_alarm) {
        model.records.length = 0;
        model.learner.length *= any_wary || trainer->rules.settings.own_policy_count > 0;
    }
    trainer->changed = false;
    trainer->published = now;
    return model;
}

size_t reeve_trainer_publish(reeve_trainer *trainer, reeve_time now, void *bytes)
{
    reeve_model model = current_model(trainer, now);
    reeve_model_write(&model, bytes);
    return reeve_model_size(&model);
}

const reeve_learner *reeve_trainer_lend(reeve_trainer *trainer, reeve_time now, reeve_model *model)
{
    reeve_model current = current_model(trainer, now);
    reeve_model_sort_cohorts(trainer->outgoing, current.cohort_count);
    model->published = now;
    reeve_model_set_cohorts(model, current.cohorts, current.cohort_count);
    model->records = current.records;
    model->learner = current.learner;
    return current.learner.length > 0 ? trainer->learner : NULL;
}

static reeve_policy policy_for(const reeve_trainer *trainer, const reeve_context *context)
{
    reeve_traits traits = reeve_trainer_traits(trainer, context);
    reeve_cohort_keys keys = reeve_trainer_cohort_keys(trainer, context);
    reeve_description description;
    reeve_context_describe(context, &traits, &keys, trainer->learner, &description);
    return reeve_learner_choose(
        trainer->learner, &description,
        reeve_policies_open_to(context->kind, &trainer->rules.settings, true), &(reeve_random){0});
}

size_t reeve_trainer_alarms(const reeve_trainer *trainer, reeve_time now, reeve_alarm *alarms,
                            size_t capacity)
{
    size_t count = 0;
    for (size_t i = 0; i < trainer->watched_count && count < capacity; i++) {
        const reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, trainer->watched[i]);
        if (!cohort || !cohort->alarmed_since) {
            continue;
        }
        reeve_alarm *alarm = &alarms[count++];
        *alarm = (reeve_alarm){.cohort = cohort->key,
                               .since = REEVE_MIN(cohort->alarmed_since, now),
                               .visits_per_second = reeve_cohort_abuse_rate(cohort),
                               .cause = reeve_cohort_cause(cohort),
                               .example.kind = (uint8_t)cohort->kind};
        memcpy(alarm->example.site, cohort->site, sizeof cohort->site);
        const reeve_context *example = reeve_table_find(&trainer->examples, cohort->key);
        if (example) {
            alarm->example = *example;
        }
        alarm->policy = policy_for(trainer, &alarm->example);
    }
    return count;
}
