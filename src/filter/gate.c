/*
 * What other visits' abuse means for this one. The learner may restrict a visit only while its
 * cohort is alarmed and it resembles the abuse, and never chooses a block.
 */
#include "filter/budget.h"
#include "filter/encounter.h"
#include "filter/reward.h"

#define ADMISSION_LENGTH REEVE_MINUTE

enum {
    THROTTLED_REQUESTS = 30, /* for each admission */
    THROTTLED_BYTES_PER_SECOND = 512 << 10,
    RETRY_SECONDS = 3
};

/* A budget that grows by a share of the abuse's rate, so that slow abuse is held as well as fast.
 */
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
static const allowance unfamiliar_tools = {{8, 1.0F / 20, 0}, 0.005F};
static const allowance unfamiliar_others = {{6, 1.0F / 120, 0}, 0.001F};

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

static const reeve_model_cohort *find_cohort(const reeve_encounter *encounter,
                                             reeve_cohort_keys *keys)
{
    const reeve_model *model = &encounter->filter->model;
    *keys = reeve_context_cohort(&encounter->decision->context, encounter->decision->site_key);
    const reeve_model_cohort *cohort = reeve_model_find_cohort(model, keys->cohort);
    return cohort ? cohort : reeve_model_find_cohort(model, keys->family);
}

/* While newcomers of its sort are abusive, a tool's record counts only if it is older than that. */
static const reeve_model_cohort *settle_cohort(const reeve_encounter *encounter,
                                               reeve_cohort_keys *keys)
{
    reeve_context *context = &encounter->decision->context;
    uint8_t standing = context->standing;
    if (standing == REEVE_STANDING_MEMBER) {
        return find_cohort(encounter, keys);
    }
    context->standing = REEVE_STANDING_NEW;
    const reeve_model_cohort *newcomers = find_cohort(encounter, keys);
    context->standing = standing;
    if (newcomers && newcomers->alarmed) {
        if (!reeve_kind_is_browser(context->kind)) {
            bool known = reeve_encounter_has_record(encounter, newcomers->onset);
            context->standing = known ? REEVE_STANDING_KNOWN : REEVE_STANDING_NEW;
        }
        reeve_encounter_recognise_member(encounter);
    }
    return context->standing == REEVE_STANDING_NEW ? newcomers : find_cohort(encounter, keys);
}

static void admit(const reeve_encounter *encounter, reeve_policy policy)
{
    encounter->visit->admitted_at = reeve_second_of(encounter->now);
    encounter->visit->admitted_kind = encounter->decision->context.kind;
    encounter->visit->admitted_policy = (uint8_t)policy;
    encounter->visit->admitted_requests =
        policy == REEVE_POLICY_PASS ? UINT16_MAX : THROTTLED_REQUESTS;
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
static bool continues_admission(const reeve_encounter *encounter, const reeve_model_cohort *cohort)
{
    reeve_visit *visit = encounter->visit;
    reeve_decision *decision = encounter->decision;
    if (visit->admitted_requests == 0 || visit->admitted_kind != decision->context.kind ||
        decision->context.progress == REEVE_PROGRESS_MISSES ||
        !reeve_second_within(visit->admitted_at, ADMISSION_LENGTH, encounter->now)) {
        return false;
    }
    visit->admitted_requests--;
    if (visit->admitted_policy == REEVE_POLICY_PASS) {
        reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_DIFFERS);
        return true;
    }
    reeve_budget_terms terms = shared_terms(&decision->context, cohort);
    reeve_budget_charge(&encounter->filter->budgets,
                        reeve_hash_mix(cohort->key, REEVE_FACET_SHARED), &terms,
                        visit->admitted_on_return ? price_for_the_patient : 1, encounter->now);
    reeve_encounter_choose(encounter, REEVE_POLICY_THROTTLE, REEVE_REASON_RESEMBLES);
    decision->bytes_per_second = THROTTLED_BYTES_PER_SECOND;
    return true;
}

static bool is_spared_as_different(const reeve_encounter *encounter,
                                   const reeve_model_cohort *cohort, const reeve_traits *traits)
{
    reeve_differences differences = reeve_profile_compare(&cohort->profile, traits);
    reeve_budget_terms terms = terms_of(
        is_plain_reader(&encounter->decision->context) ? &unfamiliar_tools : &unfamiliar_others,
        cohort);
    const reeve_table *budgets = &encounter->filter->budgets;
    bool spared = differences.wanted != 0;
    for (int trait = 0; trait < REEVE_TRAITS && !spared; trait++) {
        uint64_t key = reeve_hash_mix(cohort->key, REEVE_FACET_UNFAMILIAR + trait);
        spared = (differences.unfamiliar >> trait & 1) &&
                 reeve_budget_take(budgets, key, &terms, 0, encounter->now);
    }
    return spared;
}

static bool is_sampled(const reeve_encounter *encounter, const reeve_model_cohort *cohort)
{
    const reeve_context *context = &encounter->decision->context;
    if (cohort->grant_checks == 0 || context->kind != REEVE_KIND_NAVIGATION) {
        return false;
    }
    if (cohort->grant_is_aimed) {
        reeve_traits traits = reeve_context_traits(context, &encounter->filter->model.keys.tables);
        reeve_differences differences = reeve_profile_compare(&cohort->profile, &traits);
        if (differences.unfamiliar != 0) {
            return false;
        }
    }
    uint64_t key = reeve_hash_mix(reeve_hash_mix(cohort->key, REEVE_FACET_GRANT), cohort->grant);
    const reeve_budget_terms grant = {.burst = cohort->grant_checks};
    return reeve_budget_take(&encounter->filter->budgets, key, &grant, 0, encounter->now);
}

/* Lets the request through on the cohort's budget, or else tells it how to go on. */
static void ration(const reeve_encounter *encounter, const reeve_model_cohort *cohort)
{
    reeve_decision *decision = encounter->decision;
    const reeve_context *context = &decision->context;
    unsigned tries = reeve_visit_tries(encounter->visit, context->target, encounter->now);
    bool resends = reeve_kind_is_browser(context->kind) && context->kind != REEVE_KIND_NAVIGATION;
    reeve_visit_count(encounter->visit, REEVE_SIGN_RETURNED, tries > 0);
    if (resends && tries == 0) {
        reeve_visit_tell_to_return(encounter->visit, context->target, 0, 0, encounter->now);
        decision->action = REEVE_ACTION_RESEND;
        return;
    }
    reeve_budget_terms terms = shared_terms(context, cohort);
    if (reeve_budget_take(&encounter->filter->budgets,
                          reeve_hash_mix(cohort->key, REEVE_FACET_SHARED), &terms, tries,
                          encounter->now)) {
        if (!reeve_kind_writes(context->kind)) {
            admit(encounter, REEVE_POLICY_THROTTLE);
            encounter->visit->admitted_on_return = tries > 0 && !resends;
        }
        encounter->visit->told_from = 0;
        decision->bytes_per_second = resends ? 0 : THROTTLED_BYTES_PER_SECOND;
        return;
    }
    /* A second early, since clocks tick between the answer and the retry. */
    reeve_visit_tell_to_return(encounter->visit, context->target, tries, RETRY_SECONDS - 1,
                               encounter->now);
    decision->retry_seconds = RETRY_SECONDS;
    encounter->visit->owes_check = context->kind == REEVE_KIND_SAVE;
    decision->action =
        reeve_kind_shows_page(context->kind) ? REEVE_ACTION_CHECK : REEVE_ACTION_LATER;
}

static void enforce(const reeve_encounter *encounter, const reeve_model_cohort *cohort)
{
    reeve_decision *decision = encounter->decision;
    reeve_policy policy = decision->id.policy;
    const reeve_context *context = &decision->context;
    if (policy == REEVE_POLICY_PASS || policy >= REEVE_POLICY_OWN ||
        (policy == REEVE_POLICY_SANDBOX && !reeve_kind_writes(context->kind) &&
         !reeve_model_marks_path(&encounter->filter->model, context->site, encounter->request->path,
                                 REEVE_PATH_SENSITIVE))) {
        return;
    }
    decision->check_budget = cohort->key;
    if (context->kind == REEVE_KIND_NAVIGATION && policy != REEVE_POLICY_THROTTLE) {
        decision->action = REEVE_ACTION_CHECK;
    } else {
        ration(encounter, cohort);
    }
}

static reeve_policy ask_learner(const reeve_encounter *encounter, const reeve_traits *traits,
                                const reeve_cohort_keys *keys, bool alarmed)
{
    reeve_filter *filter = encounter->filter;
    const reeve_context *context = &encounter->decision->context;
    if (!filter->learner) {
        return REEVE_POLICY_PASS;
    }
    reeve_description description;
    reeve_context_describe(context, traits, keys, filter->learner, &description);
    reeve_action_set allowed =
        reeve_policies_open_to(context->kind, &filter->model.rules.settings, alarmed);
    return reeve_learner_choose(filter->learner, &description, allowed, &filter->random);
}

void reeve_encounter_apply_model(const reeve_encounter *encounter)
{
    const reeve_model *model = &encounter->filter->model;
    const reeve_context *context = &encounter->decision->context;
    bool has_own_policies = model->rules.settings.own_policy_count > 0;
    if ((model->cohort_count == 0 && !has_own_policies) ||
        !reeve_second_within(reeve_second_of(model->published), REEVE_MODEL_LIFETIME,
                             encounter->now) ||
        (context->kind == REEVE_KIND_FETCH &&
         reeve_visit_has_page(encounter->visit, encounter->now))) {
        return;
    }
    /* A script cannot show a check, so the person's way through is to load the page again. */
    if (encounter->visit->owes_check && context->kind == REEVE_KIND_NAVIGATION) {
        encounter->visit->owes_check = 0;
        reeve_encounter_choose(encounter, REEVE_POLICY_CHECK, REEVE_REASON_RESEMBLES);
        encounter->decision->check_budget = encounter->decision->site_key;
        encounter->decision->action = REEVE_ACTION_CHECK;
        return;
    }
    reeve_cohort_keys keys = reeve_context_cohort(context, encounter->decision->site_key);
    const reeve_model_cohort *cohort =
        encounter->decision->cleared ? NULL : settle_cohort(encounter, &keys);
    bool alarmed = cohort && cohort->alarmed;
    if (cohort && !alarmed && is_sampled(encounter, cohort)) {
        reeve_encounter_choose(encounter, REEVE_POLICY_CHECK, REEVE_REASON_SAMPLED);
        encounter->decision->action = REEVE_ACTION_CHECK;
        return;
    }
    if (alarmed ? continues_admission(encounter, cohort) : !has_own_policies) {
        return;
    }
    reeve_traits traits = reeve_context_traits(context, &model->keys.tables);
    if (!alarmed) {
        encounter->decision->id.policy = ask_learner(encounter, &traits, &keys, false);
    } else if (is_spared_as_different(encounter, cohort, &traits)) {
        admit(encounter, REEVE_POLICY_PASS);
        reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_DIFFERS);
    } else {
        reeve_encounter_choose(encounter, ask_learner(encounter, &traits, &keys, true),
                               REEVE_REASON_RESEMBLES);
        enforce(encounter, cohort);
    }
}
