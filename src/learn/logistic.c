/* The default learner: Bayesian logistic regression on hashed features, one model an action. */
#include <math.h>

#include "learn/algorithm.h"

enum {
    LIVE_BYTES = 590000,
    SIMULATED_SLOTS = 1 << 16,
    LANES = 4
};

static const float PRIOR_VARIANCE = 0.12F;
static const float OPTIMISM = 0.6F;
static const float LEAST_CURVATURE = 0.05F;
static const float DRIFT_ALLOWANCE = 0.2F;
static const float DRIFT_LIMIT = 4;

typedef struct {
    float mean, certainty; /* the variance is the prior's less `certainty` */
} belief;

typedef struct {
    uint32_t tag;
    uint32_t uses;
    float drift;
    belief beliefs[];
} slot;

static size_t slot_size(const reeve_learner_options *options)
{
    return sizeof(slot) + options->actions * sizeof(belief);
}

static size_t slot_count(const reeve_learner_options *options)
{
    return options->live ? LIVE_BYTES / slot_size(options) : SIMULATED_SLOTS;
}

static size_t size(const reeve_learner_options *options)
{
    return slot_count(options) * slot_size(options);
}

static float expected(float mean, float variance)
{
    return 1 / (1 + expf(-mean / sqrtf(1 + (float)M_PI / 8 * variance)));
}

static slot *slot_of(const reeve_learner_options *options, const void *state, uint64_t hash)
{
    return (slot *)((const char *)state +
                    ((hash >> 32) * slot_count(options) >> 32) * slot_size(options));
}

static void predict(const reeve_learner_options *options, const void *state,
                    const reeve_description *description, float *means, float *variances)
{
    for (unsigned i = 0; i < description->feature_count; i++) {
        reeve_feature feature = description->features[i];
        const slot *found = slot_of(options, state, feature.hash);
        for (unsigned action = 0; action < options->actions; action++) {
            belief held =
                found->tag == (uint32_t)feature.hash ? found->beliefs[action] : (belief){0};
            means[action] += held.mean * feature.value;
            variances[action] += (PRIOR_VARIANCE - held.certainty) * feature.value * feature.value;
        }
    }
}

static void score(const reeve_learner_options *options, const void *state,
                  const reeve_description *description, float *scores)
{
    float means[REEVE_ACTIONS_MAX] = {0};
    float variances[REEVE_ACTIONS_MAX] = {0};
    predict(options, state, description, means, variances);
    for (unsigned action = 0; action < options->actions; action++) {
        scores[action] = options->live ? expected(means[action], variances[action])
                                       : means[action] + OPTIMISM * sqrtf(variances[action]);
    }
}

static void learn(const reeve_learner_options *options, void *state,
                  const reeve_description *description, reeve_action_set revealed,
                  const float *rewards)
{
    float means[REEVE_ACTIONS_MAX] = {0};
    float variances[REEVE_ACTIONS_MAX] = {0};
    float steps[REEVE_ACTIONS_MAX] = {0};
    float gains[REEVE_ACTIONS_MAX] = {0};
    float surprise = 0;
    predict(options, state, description, means, variances);
    for (unsigned action = 0; action < options->actions; action++) {
        if (reeve_action_set_has(revealed, action)) {
            float p = expected(means[action], variances[action]);
            float curvature = fmaxf(p * (1 - p), LEAST_CURVATURE);
            float damping = 1 / (1 + variances[action] * curvature);
            steps[action] = (rewards[action] - p) * damping;
            gains[action] = curvature * damping;
            surprise =
                fmaxf(surprise, options->live ? fabsf(p - rewards[action]) : p - rewards[action]);
        }
    }
    for (unsigned i = 0; i < description->feature_count; i++) {
        reeve_feature feature = description->features[i];
        slot *found = slot_of(options, state, feature.hash);
        if (found->tag != (uint32_t)feature.hash) {
            if (found->uses > 0) {
                found->uses--;
                continue;
            }
            memset(found, 0, slot_size(options));
            found->tag = (uint32_t)feature.hash;
        }
        found->uses += found->uses < UINT8_MAX;
        found->drift = fmaxf(0, found->drift + surprise - DRIFT_ALLOWANCE);
        bool drifted = found->drift > DRIFT_LIMIT;
        found->drift = drifted ? 0 : found->drift;
        for (unsigned action = 0; action < options->actions; action++) {
            belief *held = &found->beliefs[action];
            float pull = (PRIOR_VARIANCE - held->certainty) * feature.value;
            held->mean += pull * steps[action];
            held->certainty = drifted ? 0 : held->certainty + pull * pull * gains[action];
        }
    }
}

const reeve_algorithm reeve_algorithm_logistic = {
    .name = "default", .size = size, .score = score, .learn = learn};
