/* Takes in the site's answer: counts the signs to report, and has the visit's conduct charged. */
#include "filter/encounter.h"

enum {
    UNCONFIRMED_FRAGMENTS = 8
};

/* A success makes up for misses, and begins the record by which a tool earns standing. */
static void note_success(const reeve_encounter *encounter, reeve_sort sort, bool repeated)
{
    reeve_visit *visit = encounter->visit;
    REEVE_STEP_UP(visit->successes, UINT8_MAX);
    if ((visit->misses > 0 || visit->just_missed) && !repeated) {
        reeve_encounter_forgive_misses(encounter, sort);
    }
    if (visit->record_since == 0 && visit->misses == 0) {
        visit->record_since = reeve_second_of(encounter->now);
        visit->record_ms = (uint16_t)(encounter->now % REEVE_SECOND);
        visit->habit = (uint16_t)reeve_context_route(&encounter->decision->context,
                                                     &encounter->filter->model.keys.tables);
    }
    if (visit->successes > 1 && visit->record_since != 0 && encounter->decision->record == 0 &&
        !reeve_kind_is_browser(encounter->decision->context.kind)) {
        encounter->decision->record = encounter->decision->visit_key;
    }
}

static void count_content(const reeve_encounter *encounter, reeve_sort sort)
{
    encounter->visit->assets_early |= encounter->decision->context.ahead_of_page;
    if (reeve_encounter_is_fetch_of_page(encounter)) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_ASSETS, 1);
        encounter->visit->loaded_assets = 1;
        /* One page does not license a crawl by a client that has not even shown to be a browser. */
        if (sort == REEVE_SORT_PAGE && !reeve_encounter_is_confirmed(encounter) &&
            ++encounter->visit->fetched_pages % UNCONFIRMED_FRAGMENTS == 0) {
            encounter->visit->paged_at = 0;
        }
    } else if (sort == REEVE_SORT_PAGE) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_PAGES, 1);
    } else if (sort == REEVE_SORT_DATA || sort == REEVE_SORT_REDIRECT) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_DATA, 1);
    } else if (sort == REEVE_SORT_MEDIA || sort == REEVE_SORT_STORED_FILE) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_FILES, 1);
    }
}

static void note_write(const reeve_encounter *encounter, reeve_sort sort, bool repeated)
{
    reeve_visit_count(encounter->visit, REEVE_SIGN_WRITES, 1);
    if (!reeve_write_is_guess_like(&encounter->decision->context,
                                   encounter->decision->reading.content_type,
                                   encounter->request->body_length, sort)) {
        count_content(encounter, sort == REEVE_SORT_PAGE || sort == REEVE_SORT_REDIRECT
                                     ? sort
                                     : REEVE_SORT_EMPTY);
        reeve_visit_count(encounter->visit, REEVE_SIGN_FILES, sort == REEVE_SORT_DATA);
        return;
    }
    reeve_encounter_charge_write(encounter, sort, repeated);
}

static void judge_answer(const reeve_encounter *encounter, const reeve_response *response,
                         reeve_sort sort)
{
    const reeve_context *context = &encounter->decision->context;
    bool writes = reeve_kind_writes(context->kind);
    bool repeated =
        sort != REEVE_SORT_MISS && reeve_visit_repeats(encounter->visit, context->target);
    float trust = reeve_encounter_trust(encounter, sort);
    reeve_encounter_note_credentials(encounter, response->status);
    if (writes) {
        note_write(encounter, sort, repeated);
    }
    bool missed = reeve_encounter_note_if_miss(encounter, response, sort, repeated, trust);
    if (!missed && sort != REEVE_SORT_REJECTION) {
        if (!writes) {
            count_content(encounter, sort);
        }
        if (response->status < 400 && sort != REEVE_SORT_REDIRECT) {
            note_success(encounter, sort, repeated);
        }
    }
    reeve_encounter_charge_pace(encounter, sort, repeated, trust);
}

bool reeve_filter_see_response(reeve_filter *filter, const reeve_request *request,
                               reeve_decision *decision, const reeve_response *response,
                               reeve_time now)
{
    if (!decision->judged) {
        return false;
    }
    decision->judged = false;
    reeve_encounter encounter = {filter, request, decision,
                                 reeve_filter_claim_visit(filter, decision->visit_key, now), now};
    reeve_sort sort = reeve_response_sort(&decision->context, response);
    judge_answer(&encounter, response, sort);
    reeve_encounter_note_cookies(&encounter, response);
    reeve_visit_count(encounter.visit, REEVE_SIGN_ORIGIN_MS, response->origin_ms);

    bool opens_page = reeve_kind_shows_page(decision->context.kind) && sort != REEVE_SORT_REDIRECT;
    if (opens_page && (sort == REEVE_SORT_PAGE || sort == REEVE_SORT_EMPTY ||
                       encounter.visit->misses < REEVE_TELLING_MISSES)) {
        encounter.visit->paged_at = reeve_second_of(now);
    }
    bool beacon =
        opens_page && sort == REEVE_SORT_PAGE && reeve_encounter_offer_beacon(&encounter, response);
    reeve_encounter_echo(&encounter, decision->visit_key, encounter.visit);
    reeve_encounter_report(&encounter, reeve_kind_writes(decision->context.kind));
    return beacon;
}
