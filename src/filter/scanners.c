/*
 * Scanners show themselves by missing, whatever their looks. So where they are the abuse, a visit's
 * own misses bring a restriction forward, and their absence puts it off.
 */
#include "filter/encounter.h"

/* A person may follow one dead link, and an honest tool may try a few URLs for what it wants. */
static unsigned misses_allowed(const reeve_context *context)
{
    if (!(context->fit & REEVE_FIT_NAME)) {
        return REEVE_TELLING_MISSES - 1;
    }
    return context->kind == REEVE_KIND_NAVIGATION ? 1 : 0;
}

/* A wary cohort takes a visit for a scanner sooner than the visit's own conduct would show it. */
bool reeve_encounter_looks_like_scanner(const reeve_encounter *encounter,
                                        const reeve_model_cohort *cohort)
{
    const reeve_visit *visit = encounter->visit;
    const reeve_context *context = &encounter->decision->context;
    unsigned misses = visit->same_answers > 0 ? visit->same_answers + 1U
                      : visit->successes == 0 ? visit->misses
                                              : 0;
    if (!cohort->wary || misses <= misses_allowed(context) || context->kind == REEVE_KIND_FETCH ||
        reeve_encounter_is_confirmed(encounter) || reeve_encounter_asks_again(encounter)) {
        return false;
    }
    reeve_traits traits = reeve_encounter_traits(encounter);
    return reeve_profile_shows(&cohort->profile, &traits, REEVE_TRAIT_SHAPE) &&
           ((context->fit & REEVE_FIT_NAME) ||
            reeve_profile_shows(&cohort->profile, &traits, REEVE_TRAIT_PRODUCT));
}

/* One request at a time, and not in a fleet, where every node would give a scanner its probe. */
bool reeve_encounter_may_yet_find_something(const reeve_encounter *encounter,
                                            const reeve_model_cohort *cohort)
{
    const reeve_visit *visit = encounter->visit;
    return cohort->waits_for_miss && !reeve_encounter_is_in_fleet(encounter) &&
           visit->misses == 0 && (visit->requests == 0 || visit->successes > 0);
}
