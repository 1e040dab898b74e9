/* The filter's own URLs: the beacon, the check's script, and the two ways to pass a check. */
#include "filter/encounter.h"

/* The clearances that one alarmed cohort hands out, which bounds a swarm that passes the check. */
static const reeve_budget_terms solving = {.burst = 100, .per_second = 10, .reserve = 0.5F};
static const reeve_budget_terms waiting = {.burst = 32, .per_second = 0.5F, .reserve = 0.5F};
static const float crowd_growth = 8;
static const float crowd_per_second_max = 190;

enum {
    SOLVING_RETRY_SECONDS = 2
};

static reeve_span parameter(reeve_span query, reeve_span name)
{
    while (query.length > 0) {
        reeve_span value = reeve_span_cut(&query, '&');
        if (reeve_span_equals(reeve_span_cut(&value, '='), name)) {
            return value;
        }
    }
    return REEVE_SPAN("");
}

/* `to` comes last and unescaped, so that the longest URL still fits. */
static reeve_span way_back(reeve_span query)
{
    reeve_span_cut(&query, '&');
    const reeve_span name = REEVE_SPAN("to=");
    return reeve_span_starts(query, name) ? reeve_span_after(query, name.length) : REEVE_SPAN("/");
}

/* A flash crowd that meets a swarm in its likeness must not queue, so its passes earn it more. */
static reeve_budget_terms solving_terms(const reeve_encounter *encounter, uint64_t cohort_key)
{
    const reeve_model_cohort *cohort =
        reeve_model_find_cohort(&encounter->filter->model, cohort_key);
    reeve_budget_terms terms = solving;
    terms.per_second +=
        cohort ? REEVE_MIN(crowd_growth * cohort->crowd_per_second, crowd_per_second_max) : 0;
    return terms;
}

static bool draw_on_budget(const reeve_encounter *encounter, const reeve_challenge *challenge,
                           bool solved, unsigned retry_seconds)
{
    /* The challenge stands for the target here, so that each has its own count of tries. */
    uint32_t target = (uint32_t)challenge->clearance;
    unsigned tries = reeve_visit_tries(encounter->visit, target, encounter->now);
    uint64_t key =
        reeve_hash_mix(challenge->budget, solved ? REEVE_FACET_SOLVING : REEVE_FACET_WAITING);
    reeve_budget_terms terms = solved ? solving_terms(encounter, challenge->budget) : waiting;
    if (challenge->budget == 0 || reeve_encounter_draw(encounter, key, &terms, tries)) {
        return true;
    }
    reeve_visit_tell_to_return(encounter->visit, target, tries, retry_seconds - 1, encounter->now);
    reeve_encounter_echo(encounter, encounter->decision->visit_key, encounter->visit);
    encounter->decision->retry_seconds = retry_seconds;
    reeve_visit_count(encounter->visit, REEVE_SIGN_QUEUED, 1);
    reeve_encounter_report(encounter, false);
    return false;
}

void reeve_filter_put_on_probation(reeve_filter *filter, uint64_t key, reeve_visit *visit,
                                   reeve_time now)
{
    visit->won_under_block = 1;
    reeve_conduct_put_on_probation(&filter->conducts, key, now);
    reeve_conduct_put_on_probation(&filter->conducts, reeve_hash_mix(key, REEVE_FACET_INDUCED),
                                   now);
}

static void begin_clearance(reeve_encounter *encounter, const reeve_challenge *challenge,
                            bool solved)
{
    reeve_filter *filter = encounter->filter;
    reeve_visit *heir = reeve_filter_claim_visit(filter, challenge->clearance, encounter->now);
    heir->partner = challenge->visit;
    heir->partnered_at = reeve_second_of(encounter->now);
    reeve_table_rank(&filter->visits, heir,
                     heir->partnered_at + reeve_second_of(REEVE_CHALLENGE_LIFETIME));
    if (challenge->under_block) {
        reeve_filter_put_on_probation(filter, challenge->clearance, heir, encounter->now);
        encounter->decision->deeds.flags |= REEVE_ECHO_PROBATION;
    }
    filter->batch.counters.checks_passed++;
    encounter->visit = heir;
    encounter->decision->visit_key = challenge->clearance;
    encounter->decision->cleared = true;
    reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_CLEARED);
    reeve_encounter_echo(encounter, challenge->clearance, heir);
    reeve_visit_count(heir, solved ? REEVE_SIGN_SOLVED : REEVE_SIGN_WAITED, 1);
    reeve_encounter_report(encounter, true);
}

/* Redeeming a challenge again costs nothing and yields the same visit, with the same conduct. */
static bool grant_clearance(reeve_encounter *encounter, const reeve_challenge *challenge,
                            bool solved)
{
    reeve_decision *decision = encounter->decision;
    bool other_tab_passed = decision->cleared && !challenge->under_block &&
                            encounter->visit->partner == challenge->visit;
    uint64_t heir = other_tab_passed ? decision->visit_key : challenge->clearance;
    if (!reeve_table_find(&encounter->filter->visits, heir)) {
        if (!draw_on_budget(encounter, challenge, solved,
                            solved ? SOLVING_RETRY_SECONDS : REEVE_WAIT_SECONDS)) {
            return false;
        }
        begin_clearance(encounter, challenge, solved);
    }
    reeve_visit *plain =
        reeve_filter_claim_visit(encounter->filter, decision->plain_key, encounter->now);
    /* Whoever got the last stand-in blocked must not inherit this clearance. */
    bool stands_in =
        plain->partnered_at != 0 && plain->partner_target == 0 && !challenge->under_block;
    plain->partner = heir;
    plain->partner_target = stands_in ? 0 : challenge->target;
    plain->partnered_at = reeve_second_of(encounter->now);
    /* A cookie carries the clearance to the next node, but neither a stand-in nor a probation. */
    if (decision->context.has_cookies && !challenge->under_block) {
        reeve_encounter_echo(encounter, decision->plain_key, plain);
    } else {
        reeve_encounter_echo_ahead(encounter, decision->plain_key, plain);
    }
    reeve_clearance clearance = {heir, reeve_second_of(encounter->now)};
    reeve_clearance_seal(reeve_encounter_signer(encounter), &clearance, decision->token);
    return true;
}

static reeve_action redeem_solution(reeve_encounter *encounter)
{
    reeve_span token = parameter(encounter->request->query, REEVE_SPAN("token"));
    reeve_span nonce = parameter(encounter->request->query, REEVE_SPAN("nonce"));
    reeve_challenge challenge;
    if (!reeve_challenge_open(reeve_encounter_signer(encounter), token, encounter->now,
                              &challenge) ||
        !reeve_challenge_is_solved(token, nonce, challenge.bits)) {
        return REEVE_ACTION_BAD_SOLUTION;
    }
    return grant_clearance(encounter, &challenge, true) ? REEVE_ACTION_CLEAR : REEVE_ACTION_LATER;
}

static reeve_action redeem_wait(reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_span token = parameter(encounter->request->query, REEVE_SPAN("token"));
    decision->way_back = way_back(encounter->request->query);
    reeve_challenge challenge;
    if (!reeve_challenge_open(reeve_encounter_signer(encounter), token, encounter->now,
                              &challenge)) {
        return REEVE_ACTION_START_OVER;
    }
    /* A second's grace, as the wait began somewhere within the second of issue. */
    if (reeve_second_within(challenge.issued, (REEVE_WAIT_SECONDS - 1) * REEVE_SECOND,
                            encounter->now)) {
        decision->retry_seconds =
            challenge.issued + REEVE_WAIT_SECONDS - reeve_second_of(encounter->now);
        return REEVE_ACTION_KEEP_WAITING;
    }
    return grant_clearance(encounter, &challenge, false) ? REEVE_ACTION_CLEAR_AND_RETURN
                                                         : REEVE_ACTION_KEEP_WAITING;
}

static reeve_action note_beacon(const reeve_encounter *encounter)
{
    reeve_visit *visit = encounter->visit;
    reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_CALM);
    /* In a fleet it can overtake its offer, which the daemon then pairs it with. */
    if (visit->beacon_pending || (reeve_encounter_is_in_fleet(encounter) && !visit->beacon_early)) {
        reeve_visit_fetch_beacon(visit);
        encounter->decision->deeds.flags |= REEVE_ECHO_BEACON_FETCHED;
        reeve_encounter_echo(encounter, encounter->decision->visit_key, visit);
        reeve_visit_count(visit, REEVE_SIGN_BEACONS_FETCHED, 1);
        reeve_encounter_report(encounter, true);
    }
    return REEVE_ACTION_BEACON;
}

/* A sign of life, without which the daemon does not wait long for the check to be passed. */
static reeve_action note_script(const reeve_encounter *encounter)
{
    if (encounter->visit->requests > 0 || reeve_encounter_is_in_fleet(encounter)) {
        reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_CALM);
        reeve_visit_count(encounter->visit, REEVE_SIGN_CHECKS_BEGUN, 1);
        reeve_encounter_report(encounter, false);
    }
    return REEVE_ACTION_SCRIPT;
}

void reeve_encounter_serve_own_path(reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_span name = reeve_span_after(encounter->request->path, strlen(REEVE_OWN_PATHS));
    /* These are follow-ups to a page, whatever their headers say. */
    decision->context.kind = REEVE_KIND_FETCH;
    decision->context.progress = REEVE_PROGRESS_PAGE;
    reeve_encounter_choose(encounter, REEVE_POLICY_CHECK, REEVE_REASON_RESEMBLES);
    if (reeve_span_equals(name, REEVE_SPAN("seen"))) {
        decision->action = note_beacon(encounter);
    } else if (reeve_span_equals(name, REEVE_SPAN("check.js"))) {
        decision->action = note_script(encounter);
    } else if (reeve_span_equals(name, REEVE_SPAN("solve"))) {
        decision->action = redeem_solution(encounter);
    } else if (reeve_span_equals(name, REEVE_SPAN("wait"))) {
        decision->action = redeem_wait(encounter);
    } else {
        decision->action = REEVE_ACTION_NOT_FOUND;
    }
}
