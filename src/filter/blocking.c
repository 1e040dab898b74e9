/* Turns a visit's and its address's own conduct into refusals. */
#include "filter/encounter.h"

#define ASSET_GRACE (10 * REEVE_SECOND)
#define ABUSED_CLEARANCE_MEMORY REEVE_HOUR

enum {
    PERSON_PACE_SECONDS = 5
};

static const reeve_budget_terms person_pace = {
    .burst = 8, .per_second = 1.0F / PERSON_PACE_SECONDS, .reserve = 0.5F};

/* Many people can share an address, so what confirmed browsers do weighs less there. */
static const float confirmed_share_of_address = 0.5F;

static uint64_t abused_clearance_key(const reeve_decision *decision)
{
    return reeve_hash_mix(reeve_hash_mix(decision->address_key, REEVE_FACET_ABUSED_CLEARANCE),
                          decision->reading.induced);
}

static void refuse(const reeve_encounter *encounter, reeve_block block, reeve_reason reason)
{
    reeve_decision *decision = encounter->decision;
    bool text_browser = decision->reading.reads_pages && reason == REEVE_REASON_SHARED_ADDRESS;
    bool shows_page =
        (reeve_kind_shows_page(decision->context.kind) || text_browser) && !decision->crawler;
    reeve_policy policy = REEVE_POLICY_BLOCK;
    if (decision->crawler || decision->reading.induced) {
        policy = shows_page ? REEVE_POLICY_CHECK : REEVE_POLICY_THROTTLE;
    }
    reeve_encounter_choose(encounter, policy, decision->crawler ? REEVE_REASON_CRAWLER : reason);
    decision->action = shows_page ? REEVE_ACTION_CHECK : REEVE_ACTION_LATER;
    decision->retry_seconds = reeve_second_of(block.left + REEVE_SECOND - 1);
}

static bool finishes_last_page(const reeve_encounter *encounter, reeve_block block)
{
    return encounter->visit->paged_at <= block.since + 1 &&
           encounter->decision->context.kind == REEVE_KIND_FETCH &&
           reeve_second_within(encounter->visit->paged_at, ASSET_GRACE, encounter->now);
}

static bool is_spared_by_address_block(const reeve_encounter *encounter, reeve_block block)
{
    const reeve_context *context = &encounter->decision->context;
    if (context->standing == REEVE_STANDING_CLEARED || context->standing == REEVE_STANDING_MEMBER) {
        return true;
    }
    if (reeve_kind_is_browser(context->kind)) {
        return context->standing == REEVE_STANDING_KNOWN || finishes_last_page(encounter, block);
    }
    return reeve_encounter_has_record(encounter, (block.onset + 1) * REEVE_SECOND);
}

/* Once a clearance from an address was abused, its later ones share a person's pace. */
static bool exceeds_person_pace(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_visit *visit = encounter->visit;
    const reeve_second *abused =
        reeve_table_find(&encounter->filter->marks, abused_clearance_key(decision));
    if (!abused || !reeve_second_within(*abused, ABUSED_CLEARANCE_MEMORY, encounter->now) ||
        (visit->first_seen < *abused && !visit->won_under_block) ||
        *abused <= reeve_second_of(reeve_model_find_pardon(&encounter->filter->model,
                                                           &decision->context.address)) ||
        (!reeve_kind_shows_page(decision->context.kind) &&
         reeve_kind_is_browser(decision->context.kind) &&
         reeve_visit_has_page(visit, encounter->now))) {
        return false;
    }
    /* One that does not wait as told gets nothing, and so leaves the budget to its neighbours. */
    bool waited = !reeve_second_within(visit->told_from, PERSON_PACE_SECONDS * REEVE_SECOND + 1,
                                       encounter->now) ||
                  reeve_second_of(encounter->now) >= visit->told_from;
    unsigned tries = reeve_visit_tries(visit, decision->context.target, encounter->now);
    if (waited &&
        reeve_encounter_draw(encounter, abused_clearance_key(decision), &person_pace, tries)) {
        return false;
    }
    reeve_visit_tell_to_return(visit, decision->context.target, tries, PERSON_PACE_SECONDS,
                               encounter->now);
    reeve_encounter_echo(encounter, decision->visit_key, visit);
    reeve_encounter_choose(encounter, REEVE_POLICY_THROTTLE, REEVE_REASON_SHARED_ADDRESS);
    decision->action = REEVE_ACTION_LATER;
    decision->retry_seconds = PERSON_PACE_SECONDS;
    return true;
}

bool reeve_encounter_apply_conduct(const reeve_encounter *encounter)
{
    reeve_conduct_scopes scopes = reeve_encounter_scopes(encounter);
    reeve_block block = reeve_conduct_knock(&scopes, REEVE_SCOPE_VISIT, encounter->now);
    if (block.left > 0 &&
        !(block.strain == REEVE_STRAIN_PACE && finishes_last_page(encounter, block))) {
        refuse(encounter, block, reeve_strain_reason(block.strain));
        return true;
    }
    for (int scope = REEVE_SCOPE_CLIENT; scope < REEVE_SCOPES; scope++) {
        block = reeve_conduct_knock(&scopes, scope, encounter->now);
        if (block.left > 0 && !is_spared_by_address_block(encounter, block)) {
            refuse(encounter, block, REEVE_REASON_SHARED_ADDRESS);
            return true;
        }
    }
    return encounter->decision->cleared && exceeds_person_pace(encounter);
}

static void note_offence(const reeve_encounter *encounter, reeve_scope scope)
{
    reeve_decision *decision = encounter->decision;
    reeve_second second = reeve_second_of(encounter->now);
    if (scope == REEVE_SCOPE_VISIT && !decision->reading.induced) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_OFFENCES, 1);
        encounter->visit->record_since = 0;
        encounter->visit->admitted_at = 0;
    }
    /* Behind a proxy that nginx was not told of, the address is everybody's. */
    if (decision->cleared && (scope == REEVE_SCOPE_VISIT || !decision->context.forwarded)) {
        reeve_second *abused =
            reeve_table_claim(&encounter->filter->marks, abused_clearance_key(decision),
                              second + reeve_second_of(ABUSED_CLEARANCE_MEMORY));
        if (!reeve_second_within(*abused, ABUSED_CLEARANCE_MEMORY, encounter->now)) {
            *abused = second;
        }
    }
}

void reeve_encounter_charge_apart(const reeve_encounter *encounter, reeve_strain strain,
                                  float to_visit, float to_address)
{
    reeve_conduct_scopes scopes = reeve_encounter_scopes(encounter);
    encounter->decision->deeds.to_visit[strain] += to_visit;
    encounter->decision->deeds.to_address[strain] += to_address;
    float share = reeve_encounter_is_confirmed(encounter) ? confirmed_share_of_address : 1;
    for (int scope = 0; scope < REEVE_SCOPES; scope++) {
        float part = scope == REEVE_SCOPE_VISIT ? to_visit : to_address * share;
        if (reeve_conduct_charge(&scopes, scope, strain, part, encounter->now)) {
            note_offence(encounter, scope);
        }
    }
}
