/* Which visit a request belongs to, and what standing that visit has. */
#include "filter/encounter.h"

#define STAND_IN_OFFER REEVE_MINUTE
#define STAND_IN_LIFETIME (12 * REEVE_HOUR)
#define MEMBER_LIFETIME REEVE_DAY
#define RECORD_AGE REEVE_MINUTE
#define RECORD_AGE_DURING_ABUSE (10 * REEVE_MINUTE)

enum {
    RECORD_SUCCESSES_DURING_ABUSE = 5,
    KEEP_RETURNING_SECONDS = 600,
    KEEP_ESTABLISHED_SECONDS = 86400
};

reeve_visit *reeve_filter_claim_visit(reeve_filter *filter, uint64_t key, reeve_time now)
{
    reeve_second second = reeve_second_of(now);
    reeve_visit *visit = reeve_table_claim(&filter->visits, key, second);
    if (visit->first_seen == 0) {
        visit->first_seen = second;
    } else if (visit->reported_at != second) {
        /* A flood of one-request visits then evicts only its own. */
        bool established = visit->successes > 1 || visit->fetched_beacon;
        reeve_table_rank(&filter->visits, visit,
                         second +
                             (established ? KEEP_ESTABLISHED_SECONDS : KEEP_RETURNING_SECONDS));
    }
    return visit;
}

static bool open_clearance(const reeve_encounter *encounter, reeve_span token,
                           reeve_clearance *clearance)
{
    uint64_t hash = reeve_encounter_hash(encounter, token);
    struct reeve_opened_clearance *opened =
        &encounter->filter->clearances[hash % REEVE_CLEARANCES_REMEMBERED];
    if (opened->token == hash) {
        *clearance = opened->clearance;
        return reeve_clearance_is_current(clearance, encounter->now);
    }
    if (!reeve_clearance_open(reeve_encounter_signer(encounter), token, encounter->now,
                              clearance)) {
        return false;
    }
    *opened = (struct reeve_opened_clearance){hash, *clearance};
    return true;
}

static bool find_clearance(const reeve_encounter *encounter, reeve_clearance *clearance)
{
    const reeve_span prefix = REEVE_SPAN(REEVE_CLEARANCE_COOKIE "=");
    reeve_cookie_cursor cursor = {0};
    reeve_span pair;
    while (reeve_reading_next_cookie(&encounter->decision->reading, &cursor, &pair)) {
        if (reeve_span_starts(pair, prefix) &&
            open_clearance(encounter, reeve_span_after(pair, prefix.length), clearance)) {
            return true;
        }
    }
    return false;
}

/* A browser that returns from a check without its cookie is known by address and agent instead. */
static bool stands_in(const reeve_encounter *encounter, reeve_visit *plain)
{
    if (plain->partner_target == 0) {
        return reeve_second_within(plain->partnered_at, STAND_IN_LIFETIME, encounter->now);
    }
    if (plain->partner_target != encounter->decision->context.target ||
        !reeve_second_within(plain->partnered_at, STAND_IN_OFFER, encounter->now)) {
        return false;
    }
    plain->partner_target = 0;
    reeve_encounter_echo_ahead(encounter, encounter->decision->plain_key, plain);
    return true;
}

static void enter_clearance(reeve_encounter *encounter, uint64_t key)
{
    encounter->decision->cleared = true;
    encounter->decision->visit_key = key;
    encounter->visit = reeve_filter_claim_visit(encounter->filter, key, encounter->now);
}

static void find_visit(reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_clearance clearance;
    bool cleared = find_clearance(encounter, &clearance);
    decision->visit_key = cleared ? clearance.visit : decision->plain_key;
    reeve_encounter_preload(encounter);
    if (cleared) {
        enter_clearance(encounter, clearance.visit);
        /* Ahead of its echo, a new clearance is taken to come from the same address and agent. */
        if (reeve_encounter_is_in_fleet(encounter) && encounter->visit->partnered_at == 0 &&
            reeve_second_within((reeve_second)clearance.issued, REEVE_ECHO_LIFETIME,
                                encounter->now)) {
            encounter->visit->partner = decision->plain_key;
            encounter->visit->partnered_at = (reeve_second)clearance.issued;
        }
        reeve_visit *plain = encounter->visit->requests == 0
                                 ? reeve_table_find(&encounter->filter->visits, decision->plain_key)
                                 : NULL;
        if (plain && plain->partner_target != 0) {
            plain->partnered_at = 0;
        }
        return;
    }
    encounter->visit =
        reeve_filter_claim_visit(encounter->filter, decision->plain_key, encounter->now);
    if (stands_in(encounter, encounter->visit)) {
        enter_clearance(encounter, encounter->visit->partner);
    }
}

bool reeve_encounter_has_record(const reeve_encounter *encounter, reeve_time before)
{
    const reeve_visit *visit = encounter->visit;
    reeve_second since = visit->record_since;
    reeve_second earlier =
        reeve_model_find_record(&encounter->filter->model, encounter->decision->visit_key);
    if (earlier != 0 && visit->misses == 0 && (since == 0 || earlier < since)) {
        since = earlier;
    }
    /* The model keeps a record only to the second, so it counts from that second's end. */
    reeve_time began =
        since * REEVE_SECOND + (since == visit->record_since ? visit->record_ms : REEVE_SECOND);
    bool proven = visit->successes >= RECORD_SUCCESSES_DURING_ABUSE &&
                  !reeve_second_within(since, RECORD_AGE_DURING_ABUSE, encounter->now);
    return since != 0 && (began <= before || proven);
}

bool reeve_encounter_is_confirmed(const reeve_encounter *encounter)
{
    return encounter->decision->cleared || reeve_visit_acts_as_browser(encounter->visit);
}

static reeve_standing standing_of(const reeve_encounter *encounter)
{
    const reeve_visit *visit = encounter->visit;
    if (encounter->decision->cleared) {
        return REEVE_STANDING_CLEARED;
    }
    if (reeve_second_within(visit->member_at, MEMBER_LIFETIME, encounter->now)) {
        return REEVE_STANDING_MEMBER;
    }
    bool known = reeve_kind_is_browser(encounter->decision->context.kind)
                     ? reeve_visit_acts_as_browser(visit)
                     : visit->record_since != 0 &&
                           !reeve_second_within(visit->record_since, RECORD_AGE, encounter->now);
    return known ? REEVE_STANDING_KNOWN : REEVE_STANDING_NEW;
}

/* Runs of failures weigh on what follows, so the operator's pardon must end them too. */
static void forget_if_pardoned(const reeve_encounter *encounter)
{
    reeve_visit *visit = encounter->visit;
    if (visit->misses + visit->guesses > 0 &&
        reeve_second_of(reeve_model_find_pardon(&encounter->filter->model,
                                                &encounter->decision->context.address)) >=
            REEVE_MAX(visit->reported_at, 1)) {
        visit->misses = visit->guesses = 0;
    }
}

void reeve_encounter_identify(reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_context *context = &decision->context;
    const reeve_key *key = &encounter->filter->model.keys.tables;
    reeve_network subscriber = reeve_address_subscriber(&context->address);
    decision->site_key = reeve_site_key(key, context->site);
    decision->address_key = reeve_encounter_hash(
        encounter, (reeve_span){(const char *)&subscriber.address, sizeof subscriber.address});
    decision->agent_key = reeve_hash_span(key, decision->reading.agent);
    decision->plain_key = reeve_hash_mix(decision->address_key, decision->agent_key);
    find_visit(encounter);
    forget_if_pardoned(encounter);
    decision->id.visit = (uint32_t)decision->visit_key;

    /* Over plain HTTP, a page that withholds its referrer leaves its requests unmarked. */
    const uint8_t browser = REEVE_FIT_NAME | REEVE_FIT_LANGUAGE;
    if ((context->fit & browser) == browser && !reeve_kind_is_browser(context->kind) &&
        reeve_visit_has_page(encounter->visit, encounter->now)) {
        context->kind = reeve_kind_writes(context->kind) ? REEVE_KIND_SAVE : REEVE_KIND_FETCH;
    }
    context->progress = (uint8_t)reeve_visit_progress(encounter->visit, encounter->now);
    if (context->progress == REEVE_PROGRESS_NONE && encounter->visit->record_since != 0 &&
        !reeve_kind_is_browser(context->kind) &&
        encounter->visit->habit == (uint16_t)reeve_context_route(context, key)) {
        context->progress = REEVE_PROGRESS_HABIT;
    }
    context->credentials_count =
        context->has_credentials &&
        reeve_table_find(&encounter->filter->marks,
                         reeve_hash_mix(decision->site_key, REEVE_FACET_ASKS_FOR_CREDENTIALS));
    reeve_encounter_expect_echo(encounter);
    context->successes = encounter->visit->successes;
    context->has_fetched_beacon = encounter->visit->fetched_beacon;
    context->standing = (uint8_t)standing_of(encounter);
    if (encounter->visit->requests == 0) {
        reeve_encounter_recognise_member(encounter);
    }
}

reeve_conduct_scopes reeve_encounter_scopes(const reeve_encounter *encounter)
{
    const reeve_decision *decision = encounter->decision;
    /* Induced requests have books of their own, so no other site can get a person blocked. */
    uint64_t book = decision->reading.induced ? REEVE_FACET_INDUCED : 0;
    uint64_t address = reeve_hash_mix(decision->address_key, book);
    return (reeve_conduct_scopes){
        .table = &encounter->filter->conducts,
        .keys = {book ? reeve_hash_mix(decision->visit_key, book) : decision->visit_key,
                 reeve_hash_mix(address, decision->context.shape), address},
        .model = &encounter->filter->model,
        .address = &decision->context.address,
        .lenient = decision->crawler || decision->reading.induced,
    };
}
