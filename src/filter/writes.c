/* Writes that may be password guesses or spam, and how much each weighs. */
#include "filter/encounter.h"
#include "filter/escalation.h"

#define QUICK_GUESS_GAP (10 * REEVE_SECOND)
#define SLOW_GUESS_GAP REEVE_MINUTE

/* Against a form that is answered with a page, which counts 1. */
static const struct {
    float machine_write; /* answered with data rather than a page */
    float confirmed_write;
    float app_call; /* a confirmed browser's machine write: many apps read by POST */
} weights = {.machine_write = 0.1F, .confirmed_write = 0.4F, .app_call = 0.15F};

static const reeve_escalation run_of_quick_guesses = {4, 10};
static const reeve_escalation run_of_slow_guesses = {5, 30};
static const reeve_escalation run_of_posed_guesses = {1.25F, 30};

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
    return reeve_escalate(poses   ? &run_of_posed_guesses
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

void reeve_encounter_charge_write(const reeve_encounter *encounter, reeve_sort sort, bool repeated)
{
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
