/* What the site's answer shows about the visit: the signs to report, and its own conduct. */
#include "filter/encounter.h"

enum {
    SMALL_BODY_BYTES = 512, /* a guess fits; a webhook's event does not */
    TINY_ANSWER_BYTES = 32, /* "OK" is no page, whatever type it is sent as */
    SAME_ANSWERS_TELLING = 2
};

typedef enum {
    PAGE,
    MEDIA,
    STORED_FILE,
    DATA,
    REDIRECT,
    MISS,
    REJECTION,
    EMPTY
} answer_sort;

/* What each answer adds to the pace, in pages: for a new target, and for a repeat. */
static const float paces[][2] = {
    [PAGE] = {1, 0.2F},           [MEDIA] = {0.005F, 0.005F},  [STORED_FILE] = {0.02F, 0.02F},
    [DATA] = {0.15F, 0.02F},      [REDIRECT] = {0.15F, 0.05F}, [MISS] = {0.15F, 0.05F},
    [REJECTION] = {0.15F, 0.05F}, [EMPTY] = {0.02F, 0.02F},
};

static const struct {
    float fetched_page; /* a page's script often loads fragments of HTML */
    float credentials;  /* that the site asked for, or that have been served */
    float accepted_credentials;
    float member;
    float asset_miss; /* a broken image is the site's fault */
    float unconfirmed_asset_miss;
    float repeated_miss;
    float same_answer; /* a site that answers every path alike */
    float success_refund;
    float machine_write; /* answered with data rather than a page */
    float confirmed_write;
} weights = {.fetched_page = 0.25F,
             .credentials = 0.05F,
             .accepted_credentials = 0.005F,
             .member = 0.25F,
             .asset_miss = 0.02F,
             .unconfirmed_asset_miss = 0.1F,
             .repeated_miss = 0.05F,
             .same_answer = 0.5F,
             .success_refund = 0.5F,
             .machine_write = 0.1F,
             .confirmed_write = 0.4F};

static bool has_type(reeve_span content_type, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (reeve_span_starts_caseless(content_type, reeve_span_of(*prefixes))) {
            return true;
        }
    }
    return false;
}

static answer_sort sort_success(const reeve_response *response)
{
    static const char *const pages[] = {"text/html", "application/xhtml", NULL};
    static const char *const media[] = {
        "image/", "text/css", "text/javascript", "font/", "application/javascript", "video/",
        "audio/", NULL};
    if (has_type(response->content_type, pages)) {
        return response->length >= 0 && response->length < TINY_ANSWER_BYTES ? DATA : PAGE;
    }
    if (has_type(response->content_type, media)) {
        return MEDIA;
    }
    bool stored =
        response->has_modification_time || reeve_span_starts(response->etag, REEVE_SPAN("\""));
    return stored ? STORED_FILE : DATA;
}

static answer_sort sort_answer(const reeve_context *context, const reeve_response *response)
{
    unsigned status = response->status;
    if (status == 200 || status == 203 || status == 206 || status == 207) {
        return sort_success(response);
    }
    if (status >= 300 && status < 400 && status != 304) {
        return REDIRECT;
    }
    /* A 401 without credentials only asks for them. */
    if ((status == 401 && (context->has_credentials || reeve_kind_writes(context->kind))) ||
        (status == 403 && reeve_kind_writes(context->kind))) {
        return REJECTION;
    }
    if (status == 400 || status == 403 || status == 404 || status == 405 || status == 410) {
        return MISS;
    }
    return status >= 400 ? DATA : EMPTY;
}

static bool is_fetch_of_page(const reeve_encounter *encounter)
{
    return encounter->decision->context.kind == REEVE_KIND_FETCH &&
           reeve_visit_has_page(encounter->visit, encounter->now);
}

/* How much of the usual weight the visit's conduct carries. */
static float trust_factor(const reeve_encounter *encounter, answer_sort sort)
{
    const reeve_context *context = &encounter->decision->context;
    bool member = context->standing == REEVE_STANDING_MEMBER;
    const reeve_visit *visit = encounter->visit;
    if (context->has_credentials && (visit->successes > 0 || visit->was_challenged) &&
        sort != PAGE) {
        return member ? weights.accepted_credentials : weights.credentials;
    }
    return member ? weights.member : 1;
}

static void note_miss(const reeve_encounter *encounter, float weight)
{
    reeve_visit *visit = encounter->visit;
    /* Package managers try one name with each ending that they can unpack. */
    bool repeated = reeve_visit_repeats(
        visit,
        reeve_encounter_hash(encounter, reeve_path_stem(encounter->request->path)) +
            (encounter->request->query.length > 0 ? encounter->decision->context.target : 0));
    weight *= repeated ? weights.repeated_miss : 1;
    if (is_fetch_of_page(encounter)) {
        weight *= reeve_encounter_is_confirmed(encounter) ? weights.asset_miss
                                                          : weights.unconfirmed_asset_miss;
    }
    if (weight >= weights.same_answer) {
        reeve_visit_count(visit, REEVE_SIGN_MISSES, 1);
        REEVE_STEP_UP(visit->misses, UINT8_MAX);
    }
    reeve_encounter_charge(encounter, REEVE_STRAIN_PROBING, weight);
}

/* Some sites answer every unknown path with one page or one redirect, instead of 404. */
static bool is_catch_all(const reeve_encounter *encounter, const reeve_response *response,
                         answer_sort sort)
{
    reeve_visit *visit = encounter->visit;
    if (is_fetch_of_page(encounter) || reeve_encounter_is_confirmed(encounter)) {
        return false;
    }
    bool comparable = sort == REDIRECT || (sort == PAGE && response->length > 0);
    uint64_t answer =
        sort == PAGE ? reeve_encounter_hash(encounter, response->etag) + response->length : 0;
    uint32_t mark = comparable ? (uint32_t)reeve_hash_mix(answer, response->status) : 0;
    bool same = comparable && mark == visit->last_answer;
    visit->same_answers = same ? (uint8_t)REEVE_MIN(visit->same_answers + 1, UINT8_MAX) : 0;
    visit->last_answer = mark;
    return visit->same_answers >= SAME_ANSWERS_TELLING;
}

static void note_page(const reeve_encounter *encounter)
{
    reeve_visit *visit = encounter->visit;
    reeve_visit_count(visit, REEVE_SIGN_PAGES, 1);
    reeve_visit_count(visit, REEVE_SIGN_HURRIED,
                      reeve_second_within(visit->paged_at, REEVE_SECOND, encounter->now));
    reeve_visit_count(visit, REEVE_SIGN_LINKED,
                      encounter->decision->context.referrer == REEVE_REFERRER_OWN &&
                          reeve_visit_has_page(visit, encounter->now));
}

static void note_success(const reeve_encounter *encounter, bool repeated)
{
    reeve_visit *visit = encounter->visit;
    REEVE_STEP_UP(visit->successes, UINT8_MAX);
    if (visit->misses > 0 && !repeated) {
        visit->misses--;
        reeve_encounter_charge(encounter, REEVE_STRAIN_PROBING, -weights.success_refund);
    }
    if (visit->record_since == 0 && visit->misses == 0) {
        visit->record_since = reeve_second_of(encounter->now);
    }
    if (visit->successes > 1 && visit->record_since != 0 && encounter->decision->record == 0 &&
        !reeve_kind_is_browser(encounter->decision->context.kind)) {
        encounter->decision->record = encounter->decision->visit_key;
    }
}

static void count_content(const reeve_encounter *encounter, answer_sort sort)
{
    if (is_fetch_of_page(encounter)) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_ASSETS, 1);
        encounter->visit->loaded_assets = 1;
    } else if (sort == PAGE) {
        note_page(encounter);
    } else if (sort == DATA || sort == REDIRECT) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_DATA, 1);
    } else if (sort == MEDIA || sort == STORED_FILE) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_FILES, 1);
    }
}

/* Could this write be a password guess or a spam post? */
static bool is_guess_like(const reeve_encounter *encounter, answer_sort sort)
{
    static const char *const forms[] = {"application/x-www-form-urlencoded", "multipart/form-data",
                                        NULL};
    static const char *const texts[] = {"application/json", "application/xml", "text/", NULL};
    reeve_span type = encounter->decision->reading.content_type;
    int64_t length = encounter->request->body_length;
    if (length == 0 || sort == EMPTY || sort == MISS) {
        return false;
    }
    bool form = has_type(type, forms);
    if (sort == REJECTION) {
        return form || has_type(type, texts);
    }
    if (sort == PAGE || sort == REDIRECT) {
        return true;
    }
    return (form || has_type(type, texts)) && length < SMALL_BODY_BYTES;
}

static void note_write(const reeve_encounter *encounter, answer_sort sort)
{
    reeve_visit_count(encounter->visit, REEVE_SIGN_WRITES, 1);
    if (!is_guess_like(encounter, sort)) {
        count_content(encounter, sort == PAGE || sort == REDIRECT ? sort : EMPTY);
        reeve_visit_count(encounter->visit, REEVE_SIGN_FILES, sort == DATA);
        return;
    }
    float weight =
        sort == PAGE || sort == REDIRECT || sort == REJECTION ? 1 : weights.machine_write;
    if (reeve_encounter_is_confirmed(encounter)) {
        weight *= weights.confirmed_write;
    } else if (!encounter->decision->context.has_credentials || sort == REJECTION || sort == PAGE) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_BLIND_WRITES, 1);
    }
    reeve_encounter_charge(encounter, REEVE_STRAIN_WRITING, weight * trust_factor(encounter, sort));
}

static void note_credentials(const reeve_encounter *encounter, const reeve_response *response)
{
    reeve_visit *visit = encounter->visit;
    unsigned status = response->status;
    if (!encounter->decision->context.has_credentials) {
        visit->was_challenged |= status == 401;
    } else if (status == 401) {
        /* A client that repeats one expired token is broken, but is not guessing. */
        if (!reeve_visit_repeats(
                visit, reeve_encounter_hash(encounter, encounter->decision->reading.credentials))) {
            reeve_visit_count(visit, REEVE_SIGN_BLIND_WRITES, 1);
            reeve_encounter_charge(encounter, REEVE_STRAIN_WRITING, 1);
        }
    } else if (status == 201 || status == 204 || status == 207 ||
               (visit->was_challenged && status < 300)) {
        /* A site that ignores the header answers none of these. */
        visit->member_at = reeve_second_of(encounter->now);
    }
}

static void judge_answer(const reeve_encounter *encounter, const reeve_response *response,
                         answer_sort sort)
{
    const reeve_context *context = &encounter->decision->context;
    bool writes = reeve_kind_writes(context->kind);
    bool repeated = sort != MISS && reeve_visit_repeats(encounter->visit, context->target);
    float trust = trust_factor(encounter, sort);
    note_credentials(encounter, response);
    if (writes && !(response->status == 401 && context->has_credentials)) {
        note_write(encounter, sort);
    }
    if (sort == MISS) {
        note_miss(encounter, trust);
    } else if (!writes && !repeated && is_catch_all(encounter, response, sort)) {
        note_miss(encounter, trust * weights.same_answer);
    } else if (sort != REJECTION) {
        if (!writes) {
            count_content(encounter, sort);
        }
        if (response->status < 400 && sort != REDIRECT) {
            note_success(encounter, repeated);
        }
    }
    float pace = paces[sort][repeated] * trust;
    reeve_encounter_charge(encounter, REEVE_STRAIN_PACE,
                           sort == PAGE && is_fetch_of_page(encounter) ? pace * weights.fetched_page
                                                                       : pace);
}

/* The beacon is an image from the site itself, which a content security policy may forbid. */
static bool may_load_beacon(const reeve_response *response)
{
    for (size_t i = 0; i < response->header_count; i++) {
        if (!reeve_span_starts_caseless(response->headers[i].name,
                                        REEVE_SPAN("content-security-policy"))) {
            continue;
        }
        reeve_span rule = {0};
        for (reeve_span rest = response->headers[i].value; rest.length > 0;) {
            reeve_span directive = reeve_span_trim(reeve_span_cut(&rest, ';'));
            if (reeve_span_starts_caseless(directive, REEVE_SPAN("sandbox"))) {
                return false;
            }
            if (reeve_span_starts_caseless(directive, REEVE_SPAN("img-src")) ||
                (rule.length == 0 &&
                 reeve_span_starts_caseless(directive, REEVE_SPAN("default-src")))) {
                rule = directive;
            }
        }
        if (rule.length > 0 && !reeve_span_contains(rule, REEVE_SPAN("'self'"))) {
            return false;
        }
    }
    return true;
}

/* A browser that has fetched it is asked again now and then, in case it was only pretending. */
static bool offer_beacon(const reeve_encounter *encounter, const reeve_response *response)
{
    reeve_visit *visit = encounter->visit;
    bool due = !visit->fetched_beacon ||
               (!encounter->decision->cleared &&
                reeve_random_below(&encounter->filter->random, REEVE_PAGES_PER_BEACON) == 0);
    if (!due || !encounter->filter->model.rules.settings.beacon || !may_load_beacon(response)) {
        return false;
    }
    visit->beacon_pending = 1;
    reeve_visit_count(visit, REEVE_SIGN_BEACONS_OFFERED, 1);
    return true;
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
    answer_sort sort = sort_answer(&decision->context, response);
    judge_answer(&encounter, response, sort);
    reeve_encounter_note_cookies(&encounter, response);
    reeve_visit_count(encounter.visit, REEVE_SIGN_ORIGIN_MS, response->origin_ms);

    bool opens_page = reeve_kind_shows_page(decision->context.kind) && sort != REDIRECT;
    if (opens_page &&
        (sort == PAGE || sort == EMPTY || encounter.visit->misses < REEVE_TELLING_MISSES)) {
        encounter.visit->paged_at = reeve_second_of(now);
    }
    bool beacon = opens_page && sort == PAGE && offer_beacon(&encounter, response);
    reeve_encounter_report(&encounter, beacon || reeve_kind_writes(decision->context.kind));
    return beacon;
}
