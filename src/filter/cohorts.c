/* Which cohort answers for a visit: its family, until its header shape has one of its own. */
#include "filter/knowledge.h"

enum {
    COMMON_SHAPE_VISITS = 40,
    HARMLESS_SHAPE_VISITS = 3
};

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

reeve_cohort *reeve_trainer_claim_siteless_cohort(reeve_trainer *trainer,
                                                  const reeve_context *context, reeve_time now)
{
    uint64_t key = reeve_context_client(context);
    reeve_context anywhere = {.kind = context->kind, .site = REEVE_MANY_SITES};
    return claim_cohort(trainer, key, key, &anywhere, now);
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
