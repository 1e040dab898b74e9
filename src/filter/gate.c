/*
 * What other visits' abuse means for this one. The learner may restrict a visit only while its
 * cohort is alarmed, or wary of it, and it resembles the abuse. It never chooses a block.
 */
#include "filter/encounter.h"
#include "filter/reward.h"

#define ORPHAN_WINDOW (10 * REEVE_SECOND)
#define SANDBOX_LENGTH (5 * REEVE_MINUTE)

static const reeve_model_cohort *find_cohort(const reeve_encounter *encounter,
                                             reeve_cohort_keys *keys)
{
    const reeve_model *model = &encounter->filter->model;
    *keys = reeve_context_cohort(&encounter->decision->context, encounter->decision->site_key);
    const reeve_model_cohort *cohort = reeve_model_find_cohort(model, keys->cohort);
    cohort = cohort ? cohort : reeve_model_find_cohort(model, keys->family);
    const reeve_model_cohort *anywhere =
        cohort && cohort->alarmed
            ? NULL
            : reeve_model_find_cohort(model, reeve_context_client(&encounter->decision->context));
    return anywhere && anywhere->alarmed ? anywhere : cohort;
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
        encounter->decision->tests_beacon = true;
    }
    return context->standing == REEVE_STANDING_NEW ? newcomers : find_cohort(encounter, keys);
}

static bool check_as_sample(const reeve_encounter *encounter, const reeve_model_cohort *cohort)
{
    const reeve_context *context = &encounter->decision->context;
    if (cohort->grant_checks == 0 || context->kind != REEVE_KIND_NAVIGATION) {
        return false;
    }
    /* A monitor with a browser's headers would report the check as an outage. */
    if (reeve_encounter_asks_again(encounter)) {
        return false;
    }
    if (cohort->grant_is_aimed) {
        reeve_traits traits = reeve_encounter_traits(encounter);
        reeve_differences differences = reeve_profile_compare(&cohort->profile, &traits);
        if (differences.unfamiliar != 0) {
            return false;
        }
    }
    uint64_t key = reeve_hash_mix(reeve_hash_mix(cohort->key, REEVE_FACET_GRANT), cohort->grant);
    /* A grant is named by the low bits of its time. */
    reeve_budget_terms grant =
        reeve_budget_divide_grant(cohort->grant_checks, &encounter->filter->model.fleet,
                                  (int32_t)((uint32_t)encounter->now - cohort->grant));
    if (!reeve_budget_take(&encounter->filter->budgets, key, &grant, 0, encounter->now)) {
        return false;
    }
    reeve_encounter_choose(encounter, REEVE_POLICY_CHECK, REEVE_REASON_SAMPLED);
    encounter->decision->action = REEVE_ACTION_CHECK;
    return true;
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

/* What was withheld earlier in the visit can call for a check on a later page. */
static bool demand_owed_check(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_visit *visit = encounter->visit;
    bool sandboxed = decision->context.sensitive &&
                     reeve_second_within(visit->sandboxed_at, SANDBOX_LENGTH, encounter->now);
    if (decision->context.kind != REEVE_KIND_NAVIGATION || !(sandboxed || visit->owes_check)) {
        return false;
    }
    visit->owes_check = 0;
    reeve_encounter_choose(encounter, REEVE_POLICY_SANDBOX, REEVE_REASON_RESEMBLES);
    decision->check_budget = decision->site_key;
    decision->action = REEVE_ACTION_CHECK;
    return true;
}

/* A browser that was shown the check instead of a page has no page to fetch anything for. */
static bool withhold_orphan_fetch(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    if (decision->context.kind != REEVE_KIND_FETCH || decision->reading.induced ||
        !reeve_second_within(encounter->visit->checked_at, ORPHAN_WINDOW, encounter->now)) {
        return false;
    }
    reeve_encounter_choose(encounter, REEVE_POLICY_THROTTLE, REEVE_REASON_RESEMBLES);
    decision->action = REEVE_ACTION_LATER;
    decision->retry_seconds = reeve_second_of(ORPHAN_WINDOW);
    return true;
}

void reeve_encounter_apply_model(const reeve_encounter *encounter)
{
    const reeve_model *model = &encounter->filter->model;
    reeve_context *context = &encounter->decision->context;
    bool has_own_policies = model->rules.settings.own_policy_count > 0;
    if ((model->cohort_count == 0 && !has_own_policies) ||
        !reeve_second_within(reeve_second_of(model->published), REEVE_MODEL_LIFETIME,
                             encounter->now) ||
        reeve_encounter_is_fetch_of_page(encounter)) {
        return;
    }
    if (demand_owed_check(encounter) || withhold_orphan_fetch(encounter)) {
        return;
    }
    reeve_cohort_keys keys = reeve_context_cohort(context, encounter->decision->site_key);
    const reeve_model_cohort *cohort =
        encounter->decision->cleared ? NULL : settle_cohort(encounter, &keys);
    bool alarmed = cohort && cohort->alarmed;
    if (cohort && reeve_encounter_looks_like_scanner(encounter, cohort)) {
        context->progress = REEVE_PROGRESS_MISSES;
        alarmed = true;
    }
    if (cohort && !alarmed && check_as_sample(encounter, cohort)) {
        return;
    }
    if (alarmed ? reeve_encounter_continue_admission(encounter, cohort) : !has_own_policies) {
        return;
    }
    reeve_traits traits = reeve_encounter_traits(encounter);
    if (!alarmed) {
        encounter->decision->id.policy = ask_learner(encounter, &traits, &keys, false);
    } else if (reeve_encounter_may_yet_find_something(encounter, cohort) ||
               reeve_encounter_spare_if_different(encounter, cohort, &traits)) {
        reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_DIFFERS);
        check_as_sample(encounter, cohort);
    } else {
        reeve_encounter_choose(encounter, ask_learner(encounter, &traits, &keys, true),
                               REEVE_REASON_RESEMBLES);
        reeve_encounter_enforce(encounter, cohort);
        if (encounter->decision->action != REEVE_ACTION_PROCEED) {
            encounter->decision->reports_one_in = cohort->reports_one_in;
        }
    }
}
