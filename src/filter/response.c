/* What the site's answer shows about the visit: the signs to report, and its own conduct. */
#include "filter/encounter.h"
#include "filter/sort.h"

#define NEIGHBOUR_MEMORY (30 * REEVE_MINUTE)
#define SLOW_GUESS_GAP REEVE_MINUTE
#define HASTY_READING (10 * REEVE_SECOND)
#define QUICK_GUESS_GAP (10 * REEVE_SECOND)

enum {
    MISSES_PER_DOWNLOAD = 6,
    MISSES_PAST_EXCUSE = 16, /* a run long enough to have earned a block */
    UNCONFIRMED_FRAGMENTS = 8
};

/* What each answer adds to the pace, in pages: for a new target, and for a repeat. */
static const float paces[][2] = {
    [REEVE_SORT_PAGE] = {1, 0.2F},
    [REEVE_SORT_MEDIA] = {0.005F, 0.005F},
    [REEVE_SORT_STORED_FILE] = {0.02F, 0.02F},
    [REEVE_SORT_DATA] = {0.15F, 0.02F},
    [REEVE_SORT_REDIRECT] = {0.15F, 0.05F},
    [REEVE_SORT_MISS] = {0.15F, 0.05F},
    [REEVE_SORT_REJECTION] = {0.15F, 0.05F},
    [REEVE_SORT_SUBMITTED] = {0.02F, 0.02F},
    [REEVE_SORT_EMPTY] = {0.02F, 0.02F},
};

static const struct {
    float fetched_page; /* a page's script often loads fragments of HTML */
    float asset_miss;   /* a broken image is the site's fault */
    float unconfirmed_asset_miss;
    float repeated_miss;
    float same_page, same_redirect; /* from a site that answers every path alike */
    float success_refund;
    float machine_write; /* answered with data rather than a page */
    float confirmed_write;
    float leisurely; /* on its address */
    float app_call;  /* a confirmed browser's machine write: many apps read by POST */
} weights = {.fetched_page = 0.5F,
             .asset_miss = 0.035F,
             .unconfirmed_asset_miss = 0.1F,
             .repeated_miss = 0.05F,
             .same_page = 0.3F,
             .same_redirect = 0.5F,
             .success_refund = 0.5F,
             .machine_write = 0.1F,
             .confirmed_write = 0.4F,
             .leisurely = 0.1F,
             .app_call = 0.15F};

/*
 * Each failure in a row weighs more than the last, so that a client that only ever fails is stopped
 * sooner, and cannot stay below the leak by going slowly.
 */
typedef struct {
    float doubling; /* the length of a run at which its next failure counts twice */
    float most;
} escalation;

static const escalation run_of_misses = {8, 20};
static const escalation run_of_same_answers = {8, 4};
static const escalation run_of_quick_guesses = {4, 10};
static const escalation run_of_slow_guesses = {5, 30};
static const escalation run_of_posed_guesses = {1.25F, 30};

static float escalate(const escalation *terms, unsigned run)
{
    float length = (float)run / terms->doubling;
    return REEVE_MIN(1 + length * length, terms->most);
}

static bool is_fetch_of_page(const reeve_encounter *encounter)
{
    return encounter->decision->context.kind == REEVE_KIND_FETCH &&
           reeve_visit_has_page(encounter->visit, encounter->now);
}

/* A renderer or a mirroring tool meets a site's broken links too. No page loads a thing by HEAD. */
static float blame_for_miss(const reeve_encounter *encounter)
{
    const reeve_context *context = &encounter->decision->context;
    if (is_fetch_of_page(encounter) && strcmp(context->method, "HEAD") != 0) {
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

static void note_miss(const reeve_encounter *encounter, float weight, const escalation *terms)
{
    reeve_visit *visit = encounter->visit;
    weight *= is_known_miss(encounter) ? weights.repeated_miss : 1;
    weight *= blame_for_miss(encounter);
    reeve_visit_count(visit, REEVE_SIGN_MISSES, weight >= weights.same_page);
    weight *= encounter->decision->context.ahead_of_page ? weights.asset_miss : 1;
    if (weight >= weights.same_page) {
        weight *= escalate(terms, visit->misses);
        REEVE_STEP_UP(visit->misses, UINT8_MAX);
    }
    visit->just_missed |= !is_fetch_of_page(encounter);
    reeve_encounter_charge(encounter, REEVE_STRAIN_PROBING, weight);
}

/* 0 for a redirect that only echoes the path on the same host, as one that adds a slash does. */
static uint64_t destination_of(const reeve_encounter *encounter, const reeve_response *response)
{
    reeve_span sent = encounter->request->target;
    sent = reeve_span_cut(&sent, '?');
    for (size_t i = 0; i < response->header_count; i++) {
        if (reeve_span_equals_caseless(response->headers[i].name, REEVE_SPAN("location"))) {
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
    if (is_fetch_of_page(encounter) || visit->loaded_assets ||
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

/* A package manager asks each of its repositories for every file, and most have not got it. */
static void note_success(const reeve_encounter *encounter, reeve_sort sort, bool repeated)
{
    reeve_visit *visit = encounter->visit;
    bool download = sort == REEVE_SORT_STORED_FILE && !encounter->decision->context.has_query;
    REEVE_STEP_UP(visit->successes, UINT8_MAX);
    if ((visit->misses > 0 || visit->just_missed) && !repeated) {
        visit->just_missed = 0;
        visit->misses = (uint8_t)REEVE_MAX(visit->misses - (download ? MISSES_PER_DOWNLOAD : 1), 0);
        reeve_encounter_charge(encounter, REEVE_STRAIN_PROBING,
                               download ? -MISSES_PER_DOWNLOAD : -weights.success_refund);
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
    if (is_fetch_of_page(encounter)) {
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

/* Honest tools claim no browser, and a browser's form names the page that it came from. */
static float weigh_run_of_guesses(const reeve_encounter *encounter, reeve_sort sort, bool repeated)
{
    reeve_visit *visit = encounter->visit;
    const reeve_decision *decision = encounter->decision;
    bool poses = decision->reading.claims_browser && !decision->reading.same_origin &&
                 decision->context.referrer == REEVE_REFERRER_NONE;
    bool quick = reeve_second_within(visit->reported_at, QUICK_GUESS_GAP, encounter->now);
    bool failed = sort == REEVE_SORT_PAGE || sort == REEVE_SORT_REJECTION;
    /* A JSON log-in may answer a wrong password as it does a right one. */
    bool may_have_failed =
        failed || sort == REEVE_SORT_REDIRECT ||
        (sort == REEVE_SORT_DATA && quick && decision->context.kind == REEVE_KIND_WRITE);
    /* Where no beacon can be offered, a person who posts now and then is never confirmed. */
    bool unhurried_person =
        decision->reading.same_origin && reeve_visit_has_page(visit, encounter->now) &&
        !reeve_second_within(visit->reported_at, SLOW_GUESS_GAP, encounter->now);
    bool goes_on =
        poses ? may_have_failed
              : failed && (quick || (decision->reading.claims_browser && !unhurried_person));
    unsigned run = repeated && goes_on ? visit->guesses : 0;
    visit->guesses = (uint8_t)REEVE_MIN(run + 1, UINT8_MAX);
    return escalate(poses   ? &run_of_posed_guesses
                    : quick ? &run_of_quick_guesses
                            : &run_of_slow_guesses,
                    run);
}

/* A sensor or a runner that reports to the same place now and then. */
static bool is_routine(const reeve_encounter *encounter, reeve_sort sort, bool repeated)
{
    return repeated && (sort == REEVE_SORT_DATA || sort == REEVE_SORT_SUBMITTED) &&
           !encounter->decision->reading.claims_browser &&
           !reeve_second_within(encounter->visit->reported_at, QUICK_GUESS_GAP, encounter->now);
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
    float weight =
        sort == REEVE_SORT_PAGE || sort == REEVE_SORT_REDIRECT || sort == REEVE_SORT_REJECTION
            ? 1
            : weights.machine_write;
    const reeve_context *context = &encounter->decision->context;
    if (reeve_encounter_is_confirmed(encounter)) {
        /* Some pages' scripts are answered with fragments of HTML rather than data. */
        bool fragment =
            sort == REEVE_SORT_PAGE && context->kind == REEVE_KIND_SAVE && !context->sensitive;
        bool app_call = (weight < 1 || fragment) && context->referrer != REEVE_REFERRER_FOREIGN;
        weight =
            app_call ? weights.machine_write * weights.app_call : weight * weights.confirmed_write;
    } else if (weight < 1 && sort != REEVE_SORT_MISS && context->has_credentials &&
               !context->credentials_count && !encounter->decision->reading.claims_browser) {
        /* An app's users send a token whether or not the site has been seen to ask for one. */
        reeve_visit_count(encounter->visit, REEVE_SIGN_DATA, 1);
    } else if (!is_routine(encounter, sort, repeated) &&
               (!context->credentials_count || sort == REEVE_SORT_REJECTION ||
                sort == REEVE_SORT_PAGE)) {
        reeve_visit_count(encounter->visit, REEVE_SIGN_BLIND_WRITES, 1);
        weight *= weigh_run_of_guesses(encounter, sort, repeated);
    }
    reeve_encounter_charge(encounter, REEVE_STRAIN_WRITING,
                           weight * reeve_encounter_trust(encounter, sort));
}

/* Many people can share an address, but they read the same pages, which a crawler does not. */
bool reeve_filter_note_reading(reeve_filter *filter, uint64_t address_key, uint32_t target,
                               reeve_time now)
{
    reeve_second second = reeve_second_of(now);
    reeve_second *read_at =
        reeve_table_claim(&filter->marks, reeve_reading_key(address_key, target), second);
    bool read = reeve_second_within(*read_at, NEIGHBOUR_MEMORY, now);
    *read_at = second;
    return read;
}

static bool is_read_by_neighbours(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    decision->deeds.page = decision->context.target;
    return reeve_filter_note_reading(encounter->filter, decision->address_key,
                                     decision->context.target, encounter->now);
}

static void charge_pace(const reeve_encounter *encounter, reeve_sort sort, bool repeated,
                        float trust)
{
    float factor =
        trust * (sort == REEVE_SORT_PAGE && is_fetch_of_page(encounter) ? weights.fetched_page : 1);
    reeve_kind kind = encounter->decision->context.kind;
    bool navigates = kind == REEVE_KIND_NAVIGATION;
    bool scripted = sort == REEVE_SORT_PAGE && !reeve_kind_writes(kind) &&
                    !encounter->decision->crawler && !reeve_encounter_is_confirmed(encounter);
    /* One page is no crawl, and most visits end there. */
    bool may_crawl = scripted && encounter->visit->requests > 1;
    bool read_before = repeated || ((navigates || may_crawl) && is_read_by_neighbours(encounter));
    bool shared = repeated || (navigates && read_before);
    if (may_crawl && !read_before) {
        reeve_encounter_charge(encounter, REEVE_STRAIN_CRAWLING, factor);
    }
    /* An office's people each take their time, which a crawler with many clearances does not. */
    bool leisurely =
        encounter->decision->cleared && encounter->visit->paged_at != 0 &&
        !reeve_second_within(encounter->visit->paged_at, HASTY_READING, encounter->now);
    reeve_encounter_charge_apart(encounter, REEVE_STRAIN_PACE, paces[sort][repeated] * factor,
                                 paces[sort][shared] * factor *
                                     (leisurely ? weights.leisurely : 1));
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
    if (sort == REEVE_SORT_MISS) {
        note_miss(encounter, trust, &run_of_misses);
    } else if (!writes && !repeated && is_catch_all(encounter, response, sort)) {
        note_miss(encounter,
                  trust * (sort == REEVE_SORT_PAGE ? weights.same_page : weights.same_redirect),
                  &run_of_same_answers);
    } else if (sort != REEVE_SORT_REJECTION) {
        if (!writes) {
            count_content(encounter, sort);
        }
        if (response->status < 400 && sort != REEVE_SORT_REDIRECT) {
            note_success(encounter, sort, repeated);
        }
    }
    charge_pace(encounter, sort, repeated, trust);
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
