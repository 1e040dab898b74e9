/* The cookies that a site gives at a log-in, whose holders are established at any address. */
#include "filter/encounter.h"

#define COOKIE_SEARCH_INTERVAL (10 * REEVE_SECOND)

enum {
    COOKIES_MAX = 64,
    KEEP_COOKIE_SECONDS = 86400
};

/* A log-in shows as a cookie that answers a browser's write and that mere readers never get. */
static void note_cookie(const reeve_encounter *encounter, reeve_span pair, unsigned status)
{
    const reeve_table *marks = &encounter->filter->marks;
    reeve_decision *decision = encounter->decision;
    reeve_second second = reeve_second_of(encounter->now);
    reeve_span value = pair;
    uint64_t name = reeve_hash_mix(reeve_encounter_hash(encounter, reeve_span_cut(&value, '=')),
                                   REEVE_FACET_ANONYMOUS_COOKIE);
    if (value.length == 0 || reeve_span_equals(value, REEVE_SPAN("deleted"))) {
        return;
    }
    if (!reeve_kind_writes(decision->context.kind)) {
        if (!decision->context.has_cookies) {
            reeve_table_claim(marks, name, second + KEEP_COOKIE_SECONDS);
        }
    } else if (status < 400 && reeve_encounter_is_confirmed(encounter) &&
               !reeve_table_find(marks, name)) {
        decision->record = reeve_encounter_hash(encounter, pair);
        reeve_table_claim(marks, decision->record, second + KEEP_COOKIE_SECONDS);
        encounter->visit->member_at = second;
    }
}

void reeve_encounter_note_cookies(const reeve_encounter *encounter, const reeve_response *response)
{
    for (size_t i = 0; i < response->header_count; i++) {
        if (reeve_header_is(&response->headers[i], REEVE_SPAN("set-cookie"))) {
            reeve_span rest = response->headers[i].value;
            note_cookie(encounter, reeve_span_trim(reeve_span_cut(&rest, ';')), response->status);
        }
    }
}

/* A search hashes each cookie, so the same cookies wait a while for the next. */
static bool is_search_due(const reeve_encounter *encounter)
{
    const reeve_reading *reading = &encounter->decision->reading;
    uint64_t search = reeve_hash_mix(encounter->now / COOKIE_SEARCH_INTERVAL,
                                     encounter->filter->model.records.length);
    for (size_t i = 0; i < reading->cookie_count; i++) {
        search = reeve_hash_mix(search, reading->cookies[i].length);
    }
    uint16_t last = encounter->visit->cookie_search;
    encounter->visit->cookie_search = (uint16_t)search | 1;
    return encounter->visit->cookie_search != last;
}

void reeve_encounter_recognise_member(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    if (!decision->context.has_cookies || !is_search_due(encounter)) {
        return;
    }
    reeve_cookie_cursor cursor = {0};
    reeve_span pair;
    for (int i = 0;
         i < COOKIES_MAX && reeve_reading_next_cookie(&decision->reading, &cursor, &pair); i++) {
        uint64_t key = reeve_encounter_hash(encounter, pair);
        if (reeve_table_find(&encounter->filter->marks, key) ||
            reeve_model_find_record(&encounter->filter->model, key) != 0) {
            encounter->visit->member_at = reeve_second_of(encounter->now);
            decision->record = key;
            decision->context.standing =
                decision->cleared ? REEVE_STANDING_CLEARED : REEVE_STANDING_MEMBER;
            return;
        }
    }
}
