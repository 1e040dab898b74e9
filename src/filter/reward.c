#include "filter/reward.h"

typedef struct {
    float friction; /* for a wanted visit */
    float leak;     /* the share of an unwanted visit's harm that gets through */
    float cost;
} policy_terms;

static const float harm_of_unwanted_visit = 0.85F;

static policy_terms built_in_terms(reeve_policy policy, const reeve_context *context)
{
    bool guarded = reeve_context_is_guarded(context);
    switch (policy) {
    case REEVE_POLICY_SANDBOX:
        return guarded ? (policy_terms){0.15F, 0.02F, 0.01F} : (policy_terms){0.05F, 1, 0.01F};
    case REEVE_POLICY_THROTTLE:
        return (policy_terms){
            0.3F, context->kind == REEVE_KIND_NAVIGATION || guarded ? 0.2F : 0.05F, 0.02F};
    case REEVE_POLICY_CHECK:
        return (policy_terms){guarded ? 0.25F : 0.15F, 0.02F, 0.02F};
    default:
        return (policy_terms){0, 1, 0};
    }
}

/* Where the operator's policy was applied, what it let through is seen rather than assumed. */
static policy_terms own_terms(const reeve_report *report, reeve_policy policy,
                              const reeve_own_policy *own)
{
    const uint32_t *counts = report->tally.counts;
    float leak = 1 - own->stops;
    if (report->applied == policy && counts[REEVE_SIGN_REQUESTS] > 0) {
        uint32_t served =
            counts[REEVE_SIGN_PAGES] + counts[REEVE_SIGN_DATA] + counts[REEVE_SIGN_FILES];
        leak = REEVE_MIN((float)served / (float)counts[REEVE_SIGN_REQUESTS], 1);
    }
    return (policy_terms){own->friction, leak, own->cost};
}

reeve_action_set reeve_policies_open_to(reeve_kind kind, const reeve_settings *settings,
                                        bool alarmed)
{
    reeve_action_set open = 1U << REEVE_POLICY_PASS;
    open |= ((1U << settings->own_policy_count) - 1) << REEVE_POLICY_OWN;
    if (alarmed) {
        open |= 1U << REEVE_POLICY_SANDBOX | 1U << REEVE_POLICY_THROTTLE;
        open |= kind == REEVE_KIND_NAVIGATION ? 1U << REEVE_POLICY_CHECK : 0;
    }
    return open;
}

reeve_action_set reeve_rewards_compute(const reeve_report *report, float unwanted,
                                       const reeve_settings *settings,
                                       float rewards[REEVE_POLICIES_MAX])
{
    reeve_action_set open = reeve_policies_open_to(report->context.kind, settings, true);
    for (reeve_policy policy = 0; policy < REEVE_POLICIES_MAX; policy++) {
        policy_terms terms =
            policy >= REEVE_POLICY_OWN
                ? own_terms(report, policy, &settings->own_policies[policy - REEVE_POLICY_OWN])
                : built_in_terms(policy, &report->context);
        float reward = 1 - (1 - unwanted) * terms.friction -
                       unwanted * harm_of_unwanted_visit * terms.leak - terms.cost;
        rewards[policy] = REEVE_MAX(reward, 0);
    }
    return open;
}
