/* Merges the other nodes' echoes of a visit into this node's record of it. */
#include <math.h>

#include "filter/encounter.h"

static const float charge_max = 32;

/* A visit that got the check in place of a page has had that page's assets from another node. */
static void note_orphans(reeve_filter *filter, const reeve_visit *visit, uint64_t site,
                         reeve_time now)
{
    if (visit->assets_early && visit->paged_at == 0 &&
        reeve_second_within(visit->checked_at, REEVE_NEW_VISIT_AGE, now)) {
        reeve_second *seen =
            reeve_table_claim(&filter->marks, reeve_hash_mix(site, REEVE_FACET_ORPHANS),
                              reeve_second_of(now + REEVE_ORPHANS_REMEMBERED));
        *seen = reeve_second_of(now);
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
