/* The budgets of an alarmed cohort, and how sandbox, throttle and check draw on them. */
#include "filter/encounter.h"

#define ADMISSION_LENGTH REEVE_MINUTE

enum {
    THROTTLED_READS = 30, /* for each admission */
    THROTTLED_WRITES = 6,
    THROTTLED_BYTES_PER_SECOND = 512 << 10,
    RETRY_SECONDS = 3,
    PATIENT_TRIES = 2,
    PATIENT_TARGETS = 4
};

/* A budget that grows with the abuse's rate, so that slow abuse is held as well as fast. */
typedef struct {
    reeve_budget_terms least;
    float share;
} allowance;

/* What an alarmed cohort's visits share. Plain tools get most, having no check to take instead. */
static const allowance shared_by_tools = {{8, 1.0F / 300, 1}, 0.015F};
static const allowance shared_by_others = {{8, 1.0F / 900, 1}, 0.002F};

/* For a page's own requests that came again as told. */
static const allowance shared_by_pages = {{20, 0.5F, 0.5F}, 0};

/* For visits with an unfamiliar trait: enough for the honest, too little for abuse that shifts. */
static const allowance unfamiliar_tools = {{32, 1.0F / 20, 0}, 0.005F};
static const allowance unfamiliar_others = {{6, 1.0F / 120, 0}, 0.001F};

/* Under slow abuse the shared budget refills too slowly for a tool that keeps coming back. */
static const reeve_budget_terms kept_for_the_patient = {.burst = 4, .per_second = 1.0F / 20};

/* What each further request costs a client that waited as told, which abuse seldom does. */
static const float price_for_the_patient = 0.1F;

static reeve_budget_terms terms_of(const allowance *base, const reeve_model_cohort *cohort)
{
    reeve_budget_terms terms = base->least;
    terms.per_second += base->share * cohort->visits_per_second;
    return terms;
}

static bool is_plain_reader(const reeve_context *context)
{
    return context->kind == REEVE_KIND_READ && !(context->fit & REEVE_FIT_NAME);
}

static void admit(const reeve_encounter *encounter, bool on_return)
{
    reeve_visit *visit = encounter->visit;
    visit->admitted_at = reeve_second_of(encounter->now);
    visit->admitted_kind = encounter->decision->context.kind;
    visit->admitted_requests =
        reeve_kind_writes(visit->admitted_kind) ? THROTTLED_WRITES : THROTTLED_READS;
    visit->admitted_on_return = on_return;
    reeve_encounter_echo_ahead(encounter, encounter->decision->visit_key, visit);
}

static reeve_budget_terms shared_terms(const reeve_context *context,
                                       const reeve_model_cohort *cohort)
{
    if (context->kind == REEVE_KIND_FETCH) {
        return terms_of(&shared_by_pages, cohort);
    }
    return terms_of(is_plain_reader(context) ? &shared_by_tools : &shared_by_others, cohort);
}

/* A job of several requests is let in once, so that it is not cut off half way. */
bool reeve_encounter_continue_admission(const reeve_encounter *encounter,
                                        const reeve_model_cohort *cohort)
{
    reeve_visit *visit = encounter->visit;
    reeve_decision *decision = encounter->decision;
    if (visit->admitted_requests == 0 || visit->admitted_kind != decision->context.kind ||
        decision->context.progress == REEVE_PROGRESS_MISSES ||
        !reeve_second_within(visit->admitted_at, ADMISSION_LENGTH, encounter->now)) {
        return false;
    }
    visit->admitted_requests--;
    reeve_budget_terms terms = shared_terms(&decision->context, cohort);
    terms = reeve_budget_divide(&terms, encounter->filter->model.fleet.nodes);
    reeve_budget_charge(&encounter->filter->budgets,
                        reeve_hash_mix(cohort->key, REEVE_FACET_SHARED), &terms,
                        visit->admitted_on_return ? price_for_the_patient : 1, encounter->now);
    reeve_encounter_choose(encounter, REEVE_POLICY_THROTTLE, REEVE_REASON_RESEMBLES);
    decision->bytes_per_second = THROTTLED_BYTES_PER_SECOND;
    return true;
}

bool reeve_encounter_spare_if_different(const reeve_encounter *encounter,
                                        const reeve_model_cohort *cohort,
                                        const reeve_traits *traits)
{
    reeve_differences differences = reeve_profile_compare(&cohort->profile, traits);
    /* A visit that keeps missing is spared only as another program. */
    if (encounter->decision->context.progress == REEVE_PROGRESS_MISSES) {
        differences.unfamiliar &= 1U << REEVE_TRAIT_SHAPE | 1U << REEVE_TRAIT_PRODUCT;
    }
    reeve_budget_terms terms = terms_of(
        is_plain_reader(&encounter->decision->context) ? &unfamiliar_tools : &unfamiliar_others,
        cohort);
    reeve_visit *visit = encounter->visit;
    bool in_job = reeve_second_within(visit->spared_at, ADMISSION_LENGTH, encounter->now) &&
                  visit->misses < REEVE_TELLING_MISSES;
    if (differences.wanted != 0 || (differences.unfamiliar != 0 && in_job)) {
        return true;
    }
    for (int trait = 0; trait < REEVE_TRAITS; trait++) {
        uint64_t key = reeve_hash_mix(cohort->key, REEVE_FACET_UNFAMILIAR + trait);
        if ((differences.unfamiliar >> trait & 1) &&
            reeve_encounter_draw(encounter, key, &terms, 0)) {
            visit->spared_at = reeve_second_of(encounter->now);
            return true;
        }
    }
    return false;
}

/* A crawler that is refused page after page returns to one by chance. */
static bool comes_back_on_purpose(const reeve_visit *visit, unsigned tries)
{
    return tries > 0 && __builtin_popcountll(visit->told_targets) <= PATIENT_TARGETS;
}

static bool draw_admission(const reeve_encounter *encounter, const reeve_model_cohort *cohort,
                           unsigned tries)
{
    const reeve_context *context = &encounter->decision->context;
    if (tries == 0 && context->progress == REEVE_PROGRESS_MISSES) {
        return false;
    }
    reeve_budget_terms terms = shared_terms(context, cohort);
    return reeve_encounter_draw(encounter, reeve_hash_mix(cohort->key, REEVE_FACET_SHARED), &terms,
                                tries) ||
           (tries >= PATIENT_TRIES && comes_back_on_purpose(encounter->visit, tries) &&
            !reeve_kind_is_browser(context->kind) &&
            reeve_encounter_draw(encounter, reeve_hash_mix(cohort->key, REEVE_FACET_PATIENT),
                                 &kept_for_the_patient, 0));
}

/* Lets the request through on the cohort's budget, or else tells it how to go on. */
static void ration(const reeve_encounter *encounter, const reeve_model_cohort *cohort)
{
    reeve_decision *decision = encounter->decision;
    const reeve_context *context = &decision->context;
    unsigned tries = reeve_visit_tries(encounter->visit, context->target, encounter->now);
    bool resends = reeve_kind_is_browser(context->kind) && context->kind != REEVE_KIND_NAVIGATION;
    if (resends && !reeve_visit_was_told(encounter->visit, context->target, encounter->now)) {
        reeve_visit_tell_to_return(encounter->visit, context->target, 0, 0, encounter->now);
        reeve_encounter_echo_ahead(encounter, decision->visit_key, encounter->visit);
        decision->action = REEVE_ACTION_RESEND;
        return;
    }
    tries = resends ? REEVE_MAX(tries, 1) : tries;
    if (draw_admission(encounter, cohort, tries)) {
        admit(encounter, comes_back_on_purpose(encounter->visit, tries) && !resends);
        reeve_visit_forget_telling(encounter->visit, context->target);
        decision->bytes_per_second = resends ? 0 : THROTTLED_BYTES_PER_SECOND;
        return;
    }
    /* A second early, since clocks tick between the answer and the retry. */
    reeve_visit_tell_to_return(encounter->visit, context->target, tries, RETRY_SECONDS - 1,
                               encounter->now);
    decision->retry_seconds = RETRY_SECONDS;
    encounter->visit->owes_check = context->kind == REEVE_KIND_SAVE;
    reeve_encounter_echo(encounter, decision->visit_key, encounter->visit);
    decision->action =
        reeve_kind_shows_page(context->kind) ? REEVE_ACTION_CHECK : REEVE_ACTION_LATER;
}

void reeve_encounter_enforce(const reeve_encounter *encounter, const reeve_model_cohort *cohort)
{
    reeve_decision *decision = encounter->decision;
    reeve_policy policy = decision->id.policy;
    const reeve_context *context = &decision->context;
    if (policy == REEVE_POLICY_SANDBOX) {
        encounter->visit->sandboxed_at = reeve_second_of(encounter->now);
    }
    if (policy == REEVE_POLICY_PASS || policy >= REEVE_POLICY_OWN ||
        (policy == REEVE_POLICY_SANDBOX && !reeve_context_is_guarded(context))) {
        return;
    }
    decision->check_budget = cohort->key;
    if (context->kind == REEVE_KIND_NAVIGATION && policy != REEVE_POLICY_THROTTLE) {
        decision->action = REEVE_ACTION_CHECK;
    } else {
        ration(encounter, cohort);
    }
}
