/* Keeps a visit whole when a balancer spreads its requests over several nodes. */
#include <math.h>

#include "filter/encounter.h"

#define NEW_VISIT_AGE (3 * REEVE_SECOND)
#define ORPHANS_REMEMBERED (5 * REEVE_MINUTE)

static const float charge_max = 32;

void reeve_encounter_expect_echo(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_context *context = &decision->context;
    const reeve_visit *visit = encounter->visit;
    if (!reeve_encounter_is_in_fleet(encounter) ||
        !reeve_second_within(visit->first_seen, NEW_VISIT_AGE, encounter->now)) {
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

/* A visit that got the check in place of a page has had that page's assets from another node. */
static void note_orphans(reeve_filter *filter, const reeve_visit *visit, uint64_t site,
                         reeve_time now)
{
    if (visit->assets_early && visit->paged_at == 0 &&
        reeve_second_within(visit->checked_at, NEW_VISIT_AGE, now)) {
        reeve_second *seen =
            reeve_table_claim(&filter->marks, reeve_hash_mix(site, REEVE_FACET_ORPHANS),
                              reeve_second_of(now + ORPHANS_REMEMBERED));
        *seen = reeve_second_of(now);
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
    if (seen && reeve_second_within(*seen, ORPHANS_REMEMBERED, encounter->now)) {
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

/* Conduct is weighed by what went just before: the same target, the same answer, a short gap. */
static void merge_history(reeve_visit *visit, const reeve_echo *echo)
{
    if (echo->last_target != 0) {
        reeve_visit_repeats(visit, echo->last_target);
    }
    visit->last_answer = echo->last_answer;
    visit->last_form = echo->last_form;
    visit->same_answers = echo->same_answers;
    visit->misses = echo->misses;
    visit->just_missed = echo->just_missed;
    visit->guesses = echo->guesses;
    /* Not this very second, in which this node would then hold its own report back. */
    visit->reported_at = REEVE_MAX(visit->reported_at, echo->heard - 1);
}

static void merge_standing(reeve_visit *visit, const reeve_echo *echo)
{
    /* A record that was forfeited here stays so. */
    bool is_older =
        visit->record_since == 0 ? visit->successes == 0 : echo->record_since < visit->record_since;
    if (echo->record_since != 0 && is_older) {
        visit->record_since = echo->record_since;
        visit->record_ms = echo->record_ms;
        visit->habit = echo->habit;
    }
    visit->member_at = REEVE_MAX(visit->member_at, echo->member_at);
    /* A page's licence ends with its fragments, so the one who has counted more knows best. */
    if (echo->fetched_pages > visit->fetched_pages ||
        (echo->fetched_pages == visit->fetched_pages && echo->paged_at > visit->paged_at)) {
        visit->fetched_pages = echo->fetched_pages;
        visit->paged_at = echo->paged_at;
    }
    visit->successes = REEVE_MAX(visit->successes, echo->successes);
    visit->assets_early |= echo->assets_early;
    visit->loaded_assets |= echo->loaded_assets || (visit->assets_early && visit->paged_at != 0);
    visit->fetched_beacon |= echo->fetched_beacon;
    if (echo->partnered_at > visit->partnered_at ||
        (echo->partnered_at == visit->partnered_at && echo->partner_target == 0)) {
        visit->partner = echo->partner;
        visit->partner_target = echo->partner_target;
        visit->partnered_at = echo->partnered_at;
    }
}

static void merge_rations(reeve_visit *visit, const reeve_echo *echo)
{
    visit->sandboxed_at = REEVE_MAX(visit->sandboxed_at, echo->sandboxed_at);
    visit->spared_at = REEVE_MAX(visit->spared_at, echo->spared_at);
    visit->checked_at = REEVE_MAX(visit->checked_at, echo->checked_at);
    visit->owes_check = echo->owes_check;
    if (echo->admitted_at > visit->admitted_at ||
        (echo->admitted_at == visit->admitted_at &&
         echo->admitted_requests < visit->admitted_requests)) {
        visit->admitted_at = echo->admitted_at;
        visit->admitted_requests = echo->admitted_requests;
        visit->admitted_kind = echo->admitted_kind;
        visit->admitted_on_return = echo->admitted_on_return;
    }
    /* Requests that were sent side by side have each been told by another node. */
    if (echo->told_from > visit->told_from + reeve_second_of(REEVE_ECHO_LIFETIME)) {
        visit->told_targets = 0;
    }
    visit->told_targets |= echo->told_targets;
    if (echo->told_from >= visit->told_from) {
        visit->told_from = echo->told_from;
        visit->told_last = echo->told_last;
        visit->tries = echo->tries;
    }
}

static float bounded(float charge)
{
    return isnan(charge) ? 0 : fminf(fmaxf(charge, -charge_max), charge_max);
}

static void repeat_charges(reeve_filter *filter, reeve_visit *visit, const reeve_echo *echo,
                           reeve_time now)
{
    const reeve_deeds *deeds = &echo->deeds;
    reeve_decision decision = {
        .visit_key = echo->visit,
        .address_key = echo->address,
        .context = {.shape = echo->shape, .forwarded = (deeds->flags & REEVE_ECHO_FORWARDED) != 0},
        .reading.induced = deeds->flags & REEVE_ECHO_INDUCED,
        .cleared = deeds->flags & REEVE_ECHO_CLEARED,
        .crawler = deeds->flags & REEVE_ECHO_CRAWLER};
    const reeve_encounter encounter = {filter, NULL, &decision, visit, now};
    /* Every node sees the offence, which must not be reported by each. */
    uint16_t offences = visit->pending[REEVE_SIGN_OFFENCES];
    for (int strain = 0; strain < REEVE_STRAINS; strain++) {
        if (deeds->to_visit[strain] != 0 || deeds->to_address[strain] != 0) {
            reeve_encounter_charge_apart(&encounter, strain, bounded(deeds->to_visit[strain]),
                                         bounded(deeds->to_address[strain]));
        }
    }
    visit->pending[REEVE_SIGN_OFFENCES] = offences;
}

void reeve_filter_hear(reeve_filter *filter, const reeve_echo *echo, reeve_time now)
{
    if (!reeve_second_within(echo->heard, REEVE_ECHO_LIFETIME, now)) {
        return;
    }
    reeve_visit *visit = reeve_filter_claim_visit(filter, echo->visit, now);
    merge_history(visit, echo);
    merge_standing(visit, echo);
    merge_rations(visit, echo);
    note_orphans(filter, visit, echo->site, now);
    if (echo->deeds.flags & REEVE_ECHO_BEACON_OFFERED) {
        reeve_visit_offer_beacon(visit);
    }
    if (echo->deeds.flags & REEVE_ECHO_BEACON_FETCHED) {
        reeve_visit_fetch_beacon(visit);
    }
    if (echo->deeds.flags & REEVE_ECHO_PROBATION) {
        reeve_filter_put_on_probation(filter, echo->visit, visit, now);
    }
    if (echo->deeds.flags & REEVE_ECHO_ASKED_FOR_CREDENTIALS) {
        reeve_filter_note_challenge(filter, echo->site, now);
        visit->challenged_folder = echo->challenged_folder;
    }
    if (echo->deeds.page != 0) {
        reeve_filter_note_reading(filter, echo->address, echo->deeds.page, now);
    }
    repeat_charges(filter, visit, echo, now);
}

uint64_t reeve_filter_claim_echoes(reeve_filter *filter, uint64_t next)
{
    uint64_t first = __atomic_load_n(filter->echoes_claimed, __ATOMIC_RELAXED);
    if (first >= next || !__atomic_compare_exchange_n(filter->echoes_claimed, &first, next, false,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        /* Another worker may be a little ahead; a ring that is far behind has begun anew. */
        if (first > next && first - next > REEVE_ECHO_RING_CAPACITY) {
            __atomic_store_n(filter->echoes_claimed, next, __ATOMIC_RELAXED);
        }
        return next;
    }
    return next - REEVE_MIN(next - first, REEVE_ECHO_RING_CAPACITY);
}
