/* Tells the other nodes of a visit, whose requests a balancer may spread over all of them. */
#include <math.h>

#include "filter/encounter.h"

void reeve_encounter_expect_echo(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_context *context = &decision->context;
    const reeve_visit *visit = encounter->visit;
    if (!reeve_encounter_is_in_fleet(encounter) ||
        !reeve_second_within(visit->first_seen, REEVE_NEW_VISIT_AGE, encounter->now)) {
        return;
    }
    context->ahead_of_page =
        context->kind == REEVE_KIND_FETCH && context->referrer != REEVE_REFERRER_FOREIGN &&
        !decision->reading.induced && !reeve_visit_has_page(visit, encounter->now);
    /* Its misses count for little if the site asked for these credentials, as a registry does. */
    if (context->has_credentials && visit->challenged_folder == 0 && visit->successes == 0) {
        decision->delay = REEVE_ECHO_DELAY;
    }
}

void reeve_filter_flush_echoes(reeve_filter *filter)
{
    if (filter->echoes.count > 0 && filter->deliver_echoes) {
        filter->deliver_echoes(&filter->echoes, filter->user);
    }
    filter->echoes.count = 0;
}

void reeve_encounter_echo(const reeve_encounter *encounter, uint64_t key, const reeve_visit *visit)
{
    if (!reeve_encounter_is_in_fleet(encounter)) {
        return;
    }
    reeve_decision *decision = encounter->decision;
    reeve_echo_batch *batch = &encounter->filter->echoes;
    decision->deeds.flags |= decision->cleared * REEVE_ECHO_CLEARED |
                             decision->crawler * REEVE_ECHO_CRAWLER |
                             decision->reading.induced * REEVE_ECHO_INDUCED |
                             decision->context.forwarded * REEVE_ECHO_FORWARDED;
    batch->echoes[batch->count++] = (reeve_echo){
        .visit = key,
        .address = decision->address_key,
        .site = decision->site_key,
        .shape = decision->context.shape,
        .deeds = decision->deeds,
        .partner = visit->partner,
        .partner_target = visit->partner_target,
        .partnered_at = visit->partnered_at,
        .record_since = visit->record_since,
        .member_at = visit->member_at,
        .paged_at = visit->paged_at,
        .sandboxed_at = visit->sandboxed_at,
        .spared_at = visit->spared_at,
        .admitted_at = visit->admitted_at,
        .told_from = visit->told_from,
        .told_targets = visit->told_targets,
        .told_last = visit->told_last,
        .checked_at = visit->checked_at,
        .last_answer = visit->last_answer,
        .last_form = visit->last_form,
        .last_target = visit->recent[(uint8_t)(visit->next_recent - 1) % REEVE_RECENT_TARGETS],
        .same_answers = visit->same_answers,
        .fetched_beacon = visit->fetched_beacon,
        .assets_early = visit->assets_early,
        .record_ms = visit->record_ms,
        .just_missed = visit->just_missed,
        .habit = visit->habit,
        .admitted_requests = visit->admitted_requests,
        .admitted_kind = visit->admitted_kind,
        .admitted_on_return = visit->admitted_on_return,
        .tries = visit->tries,
        .successes = visit->successes,
        .misses = visit->misses,
        .loaded_assets = visit->loaded_assets,
        .challenged_folder = visit->challenged_folder,
        .fetched_pages = visit->fetched_pages,
        .guesses = visit->guesses,
        .owes_check = visit->owes_check,
    };
    decision->deeds = (reeve_deeds){0};
    if (batch->count == REEVE_BATCH_ECHOES_MAX) {
        reeve_filter_flush_echoes(encounter->filter);
    }
}

void reeve_encounter_echo_ahead(const reeve_encounter *encounter, uint64_t key,
                                const reeve_visit *visit)
{
    if (reeve_encounter_is_in_fleet(encounter)) {
        reeve_encounter_echo(encounter, key, visit);
        encounter->decision->delay = REEVE_ECHO_DELAY;
    }
}

/* Holding the check back costs people time, so it is done only where such assets are asked for. */
void reeve_encounter_echo_check(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    if (!reeve_encounter_is_in_fleet(encounter)) {
        return;
    }
    reeve_encounter_echo(encounter, decision->visit_key, encounter->visit);
    const reeve_second *seen = reeve_table_find(
        &encounter->filter->marks, reeve_hash_mix(decision->site_key, REEVE_FACET_ORPHANS));
    if (seen && reeve_second_within(*seen, REEVE_ORPHANS_REMEMBERED, encounter->now)) {
        decision->delay = REEVE_ECHO_DELAY;
    }
}

void reeve_echo_shift(reeve_echo *echo, reeve_time lead)
{
    reeve_second seconds = (reeve_second)llround((double)lead / REEVE_SECOND);
    reeve_second *moments[] = {&echo->partnered_at, &echo->record_since, &echo->member_at,
                               &echo->paged_at,     &echo->sandboxed_at, &echo->spared_at,
                               &echo->admitted_at,  &echo->told_from,    &echo->checked_at};
    for (size_t i = 0; i < REEVE_COUNT(moments); i++) {
        *moments[i] += *moments[i] != 0 ? seconds : 0;
    }
}
