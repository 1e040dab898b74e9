/* Which visits enter a cohort's profile, as its abuse or as what differs from that. */
#include "filter/knowledge.h"

enum {
    LULL_PRESSURE = 2,
    CALM_PRESSURE = 8,
    SUSPECTS_REMEMBERED = 12
};

static const float spared_share_of_shift = 0.6F;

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
           !reeve_table_note_again(&trainer->targets,
                                   reeve_hash_mix(cohort->key + context->progress, report->visit),
                                   REEVE_DAY, report->time);
}

/* A calm trickle of one-off requests is honest tools, and one loud address is no swarm. */
static bool is_telling(const reeve_cohort *cohort, const reeve_judgement *judgement, bool heard)
{
    bool trickles = judgement->gauges[REEVE_GAUGE_FLOOD] > 0 &&
                    judgement->gauges[REEVE_GAUGE_HARM] <= 0 && !judgement->probed &&
                    cohort->pressure < CALM_PRESSURE && !cohort->alarmed_since;
    return !trickles && (heard || cohort->alarmed_since) &&
           (!judgement->own_fault || judgement->gauges[REEVE_GAUGE_OFFENCE] > 0);
}

static void note_product(reeve_cohort *cohort, const reeve_traits *traits, float unwanted)
{
    if (unwanted < REEVE_UNWANTED_FROM && cohort->pressure < CALM_PRESSURE &&
        !cohort->alarmed_since) {
        bool added = reeve_profile_add_product(&cohort->profile, traits);
        cohort->hasty_products =
            cohort->pressure < LULL_PRESSURE ? 0 : cohort->hasty_products + added;
    } else if (cohort->pressure >= CALM_PRESSURE) {
        /* They were the first of the abuse. */
        reeve_profile_drop_products(&cohort->profile, cohort->hasty_products);
        cohort->hasty_products = 0;
    }
}

void reeve_trainer_profile_abuse(reeve_trainer *trainer, reeve_cohort *cohort,
                                 const reeve_context *context, const reeve_traits *traits,
                                 reeve_time time)
{
    reeve_profile_add_unwanted(&cohort->profile, traits);
    reeve_context *example =
        reeve_table_claim(&trainer->examples, cohort->key, reeve_second_of(time));
    *example = *context;
    memcpy(example->site, cohort->site, sizeof example->site);
}

void reeve_trainer_teach_profile(reeve_trainer *trainer, reeve_cohort *cohort,
                                 const reeve_report *report, const reeve_traits *traits,
                                 const reeve_judgement *judgement, bool heard)
{
    bool shifted = has_shifted(cohort, report, judgement);
    bool telling =
        is_telling(cohort, judgement, heard) && (report->reason != REEVE_REASON_DIFFERS || shifted);
    note_product(cohort, traits, judgement->unwanted);
    if (is_profiled(cohort, judgement->unwanted) && telling &&
        is_unprofiled(trainer, cohort, report)) {
        reeve_trainer_profile_abuse(trainer, cohort, &report->context, traits, report->time);
    } else if (judgement->unwanted < REEVE_WANTED_BELOW) {
        reeve_profile_add_wanted(&cohort->profile, traits);
    } else if (judgement->unwanted >= REEVE_SUSPECT_FROM &&
               report->reason == REEVE_REASON_DIFFERS) {
        reeve_profile_discredit(&cohort->profile, traits);
    }
}
