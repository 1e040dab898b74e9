/* What a visit's log-in or credentials are worth. */
#include "filter/encounter.h"

static const struct {
    float member;
    float credentials; /* that the site asked for, or that have been served */
    float accepted_credentials, unproven_credentials;
} weights = {.member = 0.25F,
             .credentials = 0.05F,
             .accepted_credentials = 0.005F,
             .unproven_credentials = 0.3F};

static uint16_t top_folder(const reeve_encounter *encounter)
{
    reeve_span below = reeve_span_after(encounter->request->path, 1);
    return (uint16_t)reeve_encounter_hash(encounter, reeve_span_cut(&below, '/')) | 1;
}

static bool was_asked_for_credentials(const reeve_encounter *encounter)
{
    return encounter->visit->challenged_folder == top_folder(encounter);
}

float reeve_encounter_trust(const reeve_encounter *encounter, reeve_sort sort)
{
    const reeve_context *context = &encounter->decision->context;
    bool member = context->standing == REEVE_STANDING_MEMBER;
    if (!context->has_credentials || sort == REEVE_SORT_PAGE || sort == REEVE_SORT_REJECTION) {
        return member ? weights.member : 1;
    }
    if (member || was_asked_for_credentials(encounter)) {
        return member ? weights.accepted_credentials : weights.credentials;
    }
    /* The site may be ignoring them, so they excuse speed but little else. */
    if (encounter->visit->successes == 0) {
        return 1;
    }
    return sort == REEVE_SORT_MISS || reeve_kind_writes(context->kind)
               ? weights.unproven_credentials
               : weights.credentials;
}

/* A site that ignores credentials answers no such request in these ways. */
static bool accepts_credentials(const reeve_encounter *encounter, unsigned status)
{
    const reeve_context *context = &encounter->decision->context;
    bool changes_file = reeve_kind_writes(context->kind) && strcmp(context->method, "POST") != 0;
    if (status >= 300 || strcmp(context->method, "OPTIONS") == 0) {
        return false;
    }
    return status == 207 || was_asked_for_credentials(encounter) ||
           ((status == 201 || status == 204) && (changes_file || context->credentials_count));
}

void reeve_filter_note_challenge(reeve_filter *filter, uint64_t site_key, reeve_time now)
{
    reeve_table_claim(&filter->marks, reeve_hash_mix(site_key, REEVE_FACET_ASKS_FOR_CREDENTIALS),
                      reeve_second_of(now + REEVE_DAY));
}

void reeve_encounter_note_credentials(const reeve_encounter *encounter, unsigned status)
{
    reeve_visit *visit = encounter->visit;
    const reeve_decision *decision = encounter->decision;
    reeve_second second = reeve_second_of(encounter->now);
    if (status == 401) {
        reeve_filter_note_challenge(encounter->filter, decision->site_key, encounter->now);
        encounter->decision->deeds.flags |= REEVE_ECHO_ASKED_FOR_CREDENTIALS;
    }
    if (!decision->context.has_credentials) {
        visit->challenged_folder = status == 401 ? top_folder(encounter) : visit->challenged_folder;
    } else if (accepts_credentials(encounter, status)) {
        visit->member_at = second;
    } else if (status == 401 &&
               !reeve_visit_repeats(
                   visit, reeve_encounter_hash(encounter, decision->reading.credentials))) {
        /* Only a new one: a client that repeats an expired token is broken, but is not guessing. */
        reeve_visit_count(visit, REEVE_SIGN_BLIND_WRITES, 1);
        reeve_encounter_charge(encounter, REEVE_STRAIN_WRITING, 1);
    }
}
