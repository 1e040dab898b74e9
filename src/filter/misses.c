/* Answers that show a request for what is not there, which add up to probing. */
#include "filter/encounter.h"
#include "filter/escalation.h"

enum {
    MISSES_PER_DOWNLOAD = 6,
    MISSES_PAST_EXCUSE = 16 /* a run long enough to have earned a block */
};

/* Against a plain miss, which counts 1. */
static const struct {
    float asset_miss; /* a broken image is the site's fault */
    float unconfirmed_asset_miss;
    float repeated_miss;
    float same_page, same_redirect; /* from a site that answers every path alike */
    float success_refund;
} weights = {.asset_miss = 0.035F,
             .unconfirmed_asset_miss = 0.1F,
             .repeated_miss = 0.05F,
             .same_page = 0.3F,
             .same_redirect = 0.5F,
             .success_refund = 0.5F};

static const reeve_escalation run_of_misses = {8, 20};
static const reeve_escalation run_of_same_answers = {8, 4};

/* A renderer or a mirroring tool meets a site's broken links too. No page loads a thing by HEAD. */
static float blame_for_miss(const reeve_encounter *encounter)
{
    const reeve_context *context = &encounter->decision->context;
    if (reeve_encounter_is_fetch_of_page(encounter) && strcmp(context->method, "HEAD") != 0) {
        return reeve_encounter_is_confirmed(encounter) ? weights.asset_miss
                                                       : weights.unconfirmed_asset_miss;
    }
    bool follows_link = context->kind == REEVE_KIND_READ &&
                        context->referrer == REEVE_REFERRER_OWN && encounter->visit->successes > 0;
    return follows_link ? weights.unconfirmed_asset_miss : 1;
}

/* A monitor misses the same thing again and again, and a package manager tries each ending. */
static bool is_known_miss(const reeve_encounter *encounter)
{
    const reeve_request *request = encounter->request;
    reeve_span name = encounter->decision->reading.claims_browser ? request->path
                                                                  : reeve_path_stem(request->path);
    uint32_t query = request->query.length > 0 ? encounter->decision->context.target : 0;
    return reeve_visit_repeats(encounter->visit, reeve_encounter_hash(encounter, name) + query) &&
           encounter->visit->misses < MISSES_PAST_EXCUSE;
}

static void note_miss(const reeve_encounter *encounter, float weight, const reeve_escalation *terms)
{
    reeve_visit *visit = encounter->visit;
    weight *= is_known_miss(encounter) ? weights.repeated_miss : 1;
    weight *= blame_for_miss(encounter);
    reeve_visit_count(visit, REEVE_SIGN_MISSES, weight >= weights.same_page);
    weight *= encounter->decision->context.ahead_of_page ? weights.asset_miss : 1;
    if (weight >= weights.same_page) {
        weight *= reeve_escalate(terms, visit->misses);
        REEVE_STEP_UP(visit->misses, UINT8_MAX);
    }
    visit->just_missed |= !reeve_encounter_is_fetch_of_page(encounter);
    reeve_encounter_charge(encounter, REEVE_STRAIN_PROBING, weight);
}

/* 0 for a redirect that only echoes the path on the same host, as one that adds a slash does. */
static uint64_t destination_of(const reeve_encounter *encounter, const reeve_response *response)
{
    reeve_span sent = encounter->request->target;
    sent = reeve_span_cut(&sent, '?');
    for (size_t i = 0; i < response->header_count; i++) {
        if (reeve_header_is(&response->headers[i], REEVE_SPAN("location"))) {
            reeve_span url = response->headers[i].value;
            url = reeve_span_cut(&url, '?');
            bool own_host = !reeve_span_starts(url, REEVE_SPAN("http")) ||
                            reeve_span_equals_caseless(reeve_url_authority(url),
                                                       encounter->decision->reading.host);
            return own_host && reeve_span_contains(url, sent)
                       ? 0
                       : reeve_encounter_hash(encounter, url);
        }
    }
    return 0;
}

/* The marks of pages that differ only in length are as far apart as those lengths. */
static uint32_t mark_of(const reeve_encounter *encounter, const reeve_response *response,
                        reeve_sort sort)
{
    bool page = sort == REEVE_SORT_PAGE;
    uint64_t answer = page ? reeve_encounter_hash(encounter, response->etag)
                           : destination_of(encounter, response);
    return (uint32_t)(reeve_hash_mix(answer, response->status) + (page ? response->length : 0));
}

/* Numbered pages from one template are often of one length, and monitors vary their query. */
static uint16_t form_of(const reeve_encounter *encounter, reeve_sort sort)
{
    return (uint16_t)(sort == REEVE_SORT_PAGE
                          ? reeve_hash_without_numbers(&encounter->filter->model.keys.tables,
                                                       encounter->decision->context.path)
                          : reeve_encounter_hash(encounter, encounter->request->path));
}

/* Some sites answer every unknown path with one page or one redirect, instead of 404. */
static bool is_catch_all(const reeve_encounter *encounter, const reeve_response *response,
                         reeve_sort sort)
{
    reeve_visit *visit = encounter->visit;
    if (reeve_encounter_is_fetch_of_page(encounter) || visit->loaded_assets ||
        encounter->decision->context.ahead_of_page || reeve_encounter_is_confirmed(encounter)) {
        return false;
    }
    bool comparable =
        sort == REEVE_SORT_REDIRECT || (sort == REEVE_SORT_PAGE && response->length > 0);
    uint32_t mark = comparable ? mark_of(encounter, response, sort) : 0;
    uint16_t form = comparable ? form_of(encounter, sort) : 0;
    uint32_t slack =
        sort == REEVE_SORT_PAGE && comparable ? reeve_page_length_slack(response->length) : 0;
    bool same = comparable && mark - visit->last_answer + slack <= 2 * slack &&
                (form == 0 || form != visit->last_form);
    if (sort == REEVE_SORT_REDIRECT && reeve_encounter_is_in_fleet(encounter)) {
        encounter->decision->context.redirect = (uint16_t)mark | 1;
    }
    visit->last_form = form;
    visit->same_answers = same ? (uint8_t)REEVE_MIN(visit->same_answers + 1, UINT8_MAX) : 0;
    visit->last_answer = mark;
    return visit->same_answers >= REEVE_SAME_ANSWERS_TELLING;
}

bool reeve_encounter_note_if_miss(const reeve_encounter *encounter, const reeve_response *response,
                                  reeve_sort sort, bool repeated, float trust)
{
    if (sort == REEVE_SORT_MISS) {
        note_miss(encounter, trust, &run_of_misses);
        return true;
    }
    if (reeve_kind_writes(encounter->decision->context.kind) || repeated ||
        !is_catch_all(encounter, response, sort)) {
        return false;
    }
    note_miss(encounter,
              trust * (sort == REEVE_SORT_PAGE ? weights.same_page : weights.same_redirect),
              &run_of_same_answers);
    return true;
}

/* A package manager asks each of its repositories for every file, and most have not got it. */
void reeve_encounter_forgive_misses(const reeve_encounter *encounter, reeve_sort sort)
{
    reeve_visit *visit = encounter->visit;
    bool download = sort == REEVE_SORT_STORED_FILE && !encounter->decision->context.has_query;
    visit->just_missed = 0;
    visit->misses = (uint8_t)REEVE_MAX(visit->misses - (download ? MISSES_PER_DOWNLOAD : 1), 0);
    reeve_encounter_charge(encounter, REEVE_STRAIN_PROBING,
                           download ? -MISSES_PER_DOWNLOAD : -weights.success_refund);
}
