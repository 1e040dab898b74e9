/* Takes the trainer over a gap in time: a restart, or a step of the clock. */
#include "filter/clock_step.h"
#include "filter/knowledge.h"
#include "filter/saved_parts.h"

void reeve_trainer_retrace(reeve_trainer *trainer, const reeve_outcome *outcome)
{
    reeve_batch batch = {.report_count = 1, .reports = {outcome->report}};
    reeve_context *context = &batch.reports[0].context;
    /* The query is never stored, so each visit's is taken for a new one. */
    context->target = (uint32_t)reeve_hash_mix(
        reeve_hash_span(&trainer->keys.tables, reeve_span_of(context->path)),
        context->has_query ? outcome->report.visit : 0);
    reeve_time *time = &trainer->knowledge.header.time;
    *time = REEVE_MAX(*time, outcome->report.time + REEVE_EPISODE_LENGTH);
    const reeve_trainer_options options = trainer->options;
    trainer->options.on_outcome = NULL;
    reeve_trainer_absorb(trainer, &batch, *time - REEVE_EPISODE_LENGTH);
    reeve_trainer_advance(trainer, *time);
    trainer->options = options;
}

/* A short absence must not pass for the end of an abuse: nobody was watching. */
void reeve_trainer_resume(reeve_trainer *trainer, reeve_time now)
{
    reeve_time absence = now - trainer->knowledge.header.time;
    if (absence < 0) {
        reeve_trainer_follow_clock(trainer, absence);
    }
    for (size_t i = 0; i < trainer->watched_count && absence < REEVE_MODEL_LIFETIME; i++) {
        reeve_cohort *cohort = reeve_table_find(&trainer->cohorts, trainer->watched[i]);
        if (cohort && cohort->alarmed_since) {
            cohort->updated = now;
            cohort->quiet_since = now;
        }
    }
    reeve_trainer_advance(trainer, now);
    trainer->changed = true;
}

void reeve_trainer_follow_clock(reeve_trainer *trainer, reeve_time step)
{
    for (const reeve_saved_table *table = reeve_saved_tables; table->name; table++) {
        reeve_table_follow_clock(reeve_saved_table_in(trainer, table), table->members, step);
    }
    const reeve_table *unsaved[] = {&trainer->targets, &trainer->voices, &trainer->examples,
                                    &trainer->sieges};
    for (size_t i = 0; i < REEVE_COUNT(unsaved); i++) {
        reeve_table_follow_clock(unsaved[i], NULL, step);
    }
    for (size_t i = 0; i < trainer->pardon_count; i++) {
        trainer->pardons[i].time += step;
    }
    trainer->changed = true;
}
