/*
 * The default learner: Bayesian logistic regression on hashed features.
 *
 * Each feature has a normal belief about its weight for each action, so a surprise is blamed on the
 * least known features. One more feature stands for the whole context. As a context repeats, that
 * one takes over the learning, so that a busy context does not drag along all that resemble it.
 */
#include <math.h>

#include "base/prefetch.h"
#include "learn/algorithm.h"
#include "learn/weights.h"

typedef struct {
    size_t bytes;
    float coupling;     /* how far a surprise moves the unrevealed actions the other way */
    float restlessness; /* the variance that a feature keeps, for each squared unit of its bias */
} tuning;

static const tuning LIVE = {.bytes = 600000, .restlessness = 5};
static const tuning EXPLORING = {.bytes = 4 << 20, .coupling = 0.5F};

/* Of a weight, in squared logits: before any evidence, and after a collapse. */
static const float PRIOR_VARIANCE = 0.08F;
static const float COLLAPSED_VARIANCE = 0.2F;
/* Standard deviations added to a score, to explore. */
static const float OPTIMISM = 0.45F;
/* The value of the feature that stands for the whole context. */
static const float CONTEXT_VALUE = 2.5F;
/* Visits of a context after which the features it shares learn from it at half the rate. */
static const float SHARING_VISITS = 13;
/* Once it loses little, they learn from one visit in so many, at that many times the rate. */
static const unsigned THINNING = 8;
/* How many times faster than independent ones shared features grow sure, as many move together. */
static const float SHARED_SETTLING = 2;
/* Of the logistic curve; it bounds the step that a near-certain prediction takes. */
static const float LEAST_CURVATURE = 0.05F;
/* Rewards are kept this far from 0 and 1, whose weights would grow for ever. */
static const float REWARD_INSET = 0.02F;
/* The weight of the newest error in a bias. */
static const float BIAS_RATE = 0.03F;
/* Rewards have collapsed when their shortfalls, each less the allowance, add up to the limit. */
static const float SHORTFALL_ALLOWANCE = 0.2F;
static const float SHORTFALL_LIMIT = 4.5F;
/* The least logit with which the other actions start again after a collapse. */
static const float RETRY_LOGIT = 0.5F;

/* What the table holds on a context. */
typedef struct {
    reeve_feature whole;
    const reeve_slot *own; /* that of `whole`, or NULL */
    float prior;           /* the variance of the shared features' sum before any evidence */
    unsigned count;        /* of those that have a slot */
    const reeve_belief *beliefs[REEVE_FEATURES_MAX];
    float values[REEVE_FEATURES_MAX];
} knowledge;

/* Of the logit of an action's reward. */
typedef struct {
    float mean, shared_variance, own_variance;
} estimate;

/* What one sample teaches about an action. */
typedef struct {
    float error; /* reward less prediction */
    float step;  /* of a weight's mean, for each unit of its variance */
    float gain;  /* of certainty, for each squared unit */
} correction;

typedef struct {
    const tuning *tuning;
    unsigned actions;
    reeve_action_set revealed;
    unsigned favourite; /* the revealed action with the best prediction */
    float others_step;  /* for the actions not revealed */
    correction corrections[REEVE_ACTIONS_MAX];
} lesson;

static const tuning *tuning_of(const reeve_learner_options *options)
{
    return options->live ? &LIVE : &EXPLORING;
}

static size_t size(const reeve_learner_options *options)
{
    return tuning_of(options)->bytes;
}

static reeve_weights weights_of(const reeve_learner_options *options, const void *state)
{
    return reeve_weights_over(state, size(options), options->actions);
}

static void recall(const reeve_weights *weights, const reeve_description *description,
                   knowledge *known)
{
    uint64_t whole = 0;
    float squares = 0;
    /* All slots are asked for before any is read, so that they come from memory together. */
    const reeve_slot *homes[REEVE_FEATURES_MAX];
    for (unsigned i = 0; i < description->feature_count; i++) {
        homes[i] = reeve_weights_home(weights, description->features[i].hash);
        reeve_prefetch(homes[i], REEVE_CACHE_LINE);
        whole += description->features[i].hash;
    }
    const reeve_slot *own = reeve_weights_home(weights, whole);
    reeve_prefetch(own, REEVE_CACHE_LINE);
    unsigned count = 0;
    for (unsigned i = 0; i < description->feature_count; i++) {
        reeve_feature feature = description->features[i];
        const reeve_slot *home = homes[i];
        known->beliefs[count] = home->beliefs;
        known->values[count] = feature.value;
        count += reeve_slot_belongs_to(home, feature.hash);
        squares += feature.value * feature.value;
    }
    known->whole = (reeve_feature){whole, CONTEXT_VALUE};
    known->own = reeve_slot_belongs_to(own, whole) ? own : NULL;
    known->prior = PRIOR_VARIANCE * squares;
    known->count = count;
}

static estimate predict(const knowledge *known, unsigned action)
{
    float mean = 0;
    float variance = known->prior;
    for (unsigned i = 0; i < known->count; i++) {
        const reeve_belief *held = &known->beliefs[i][action];
        mean += held->mean * known->values[i];
        variance -= held->certainty * known->values[i] * known->values[i];
    }
    reeve_belief own = known->own != NULL ? known->own->beliefs[action] : (reeve_belief){0};
    return (estimate){.mean = mean + own.mean * CONTEXT_VALUE,
                      .shared_variance = REEVE_MAX(variance, 0),
                      .own_variance =
                          (PRIOR_VARIANCE - own.certainty) * CONTEXT_VALUE * CONTEXT_VALUE};
}

/* MacKay's approximation. */
static float expected_reward(estimate logit)
{
    float spread = sqrtf(1 + (float)M_PI / 8 * (logit.shared_variance + logit.own_variance));
    return 1 / (1 + expf(-logit.mean / spread));
}

static float optimistic_logit(estimate logit)
{
    return logit.mean + OPTIMISM * sqrtf(logit.shared_variance + logit.own_variance);
}

static void score(const reeve_learner_options *options, const void *state,
                  const reeve_description *description, reeve_action_set allowed, float *scores)
{
    reeve_weights weights = weights_of(options, state);
    knowledge known;
    recall(&weights, description, &known);
    for (unsigned action = 0; action < options->actions; action++) {
        if (reeve_action_set_has(allowed, action)) {
            estimate logit = predict(&known, action);
            scores[action] = options->live ? expected_reward(logit) : optimistic_logit(logit);
        }
    }
}

static correction correct(estimate logit, float sharing, float reward)
{
    float predicted = expected_reward(logit);
    float error = REWARD_INSET + (1 - 2 * REWARD_INSET) * reward - predicted;
    float curvature = REEVE_MAX(predicted * (1 - predicted), LEAST_CURVATURE);
    float damping = 1 / (1 + (logit.own_variance + sharing * logit.shared_variance) * curvature);
    return (correction){error, error * damping, curvature * damping};
}

/* A feature whose predictions keep erring to one side stays unsure, however long it is known. */
static void revise(reeve_belief *held, const lesson *taught, correction by, float value, float rate,
                   float settling)
{
    float pull = (PRIOR_VARIANCE - held->certainty) * value;
    held->mean += rate * pull * by.step;
    held->bias += rate * BIAS_RATE * (by.error - held->bias);
    float certainty = held->certainty + rate * settling * pull * pull * by.gain;
    float ceiling = PRIOR_VARIANCE - taught->tuning->restlessness * held->bias * held->bias;
    held->certainty = REEVE_MIN(certainty, ceiling);
}

/* If the favourite's rewards have collapsed, makes the feature unsure of every action. */
static bool watch_for_collapse(reeve_slot *learnt, const lesson *taught, float rate)
{
    float excess = -taught->corrections[taught->favourite].error - SHORTFALL_ALLOWANCE;
    learnt->shortfall = REEVE_MAX(learnt->shortfall + rate * excess, 0);
    if (learnt->shortfall <= SHORTFALL_LIMIT) {
        return false;
    }
    learnt->shortfall = 0;
    for (unsigned action = 0; action < taught->actions; action++) {
        reeve_belief *held = &learnt->beliefs[action];
        held->certainty = REEVE_MIN(held->certainty, PRIOR_VARIANCE - COLLAPSED_VARIANCE);
        if (!reeve_action_set_has(taught->revealed, action)) {
            held->mean = REEVE_MAX(held->mean, 0);
        }
    }
    return true;
}

/* Returns whether the feature saw a collapse. `learnt` may be NULL. */
static inline bool teach(reeve_slot *restrict learnt, const lesson *taught, float value, float rate,
                         float settling)
{
    if (learnt == NULL) {
        return false;
    }
    float surest = learnt->beliefs[taught->favourite].certainty;
    for (reeve_action_set left = taught->revealed; left != 0; left &= left - 1) {
        int action = __builtin_ctz(left);
        revise(&learnt->beliefs[action], taught, taught->corrections[action], value, rate,
               settling);
    }
    float others_step = taught->others_step * rate * value;
    for (unsigned action = 0; others_step != 0 && action < taught->actions; action++) {
        reeve_belief *held = &learnt->beliefs[action];
        if (!reeve_action_set_has(taught->revealed, action)) {
            held->mean += (PRIOR_VARIANCE - REEVE_MAX(held->certainty, surest)) * others_step;
        }
    }
    return watch_for_collapse(learnt, taught, rate);
}

/* What is known of the actions not tried lately is as stale as what has just failed. */
static void retry_unrevealed(reeve_slot *own, const lesson *taught, const knowledge *known)
{
    for (unsigned action = 0; action < taught->actions; action++) {
        if (!reeve_action_set_has(taught->revealed, action)) {
            float lack = RETRY_LOGIT - predict(known, action).mean;
            own->beliefs[action].mean += REEVE_MAX(lack, 0) / CONTEXT_VALUE;
        }
    }
}

static float sharing_after(unsigned visits)
{
    return 1 / (1 + (float)visits / SHARING_VISITS);
}

static void teach_shared(const reeve_weights *weights, const lesson *taught,
                         const reeve_description *description, unsigned visits)
{
    float rate = sharing_after(visits);
    if (rate * (float)THINNING < 0.5F) {
        if (visits % THINNING != UINT16_MAX % THINNING) { /* where the count comes to rest */
            return;
        }
        rate *= (float)THINNING;
    }
    for (unsigned i = 0; i < description->feature_count; i++) {
        reeve_feature feature = description->features[i];
        teach(reeve_weights_claim(weights, feature.hash), taught, feature.value, rate,
              SHARED_SETTLING);
    }
}

static void learn(const reeve_learner_options *options, void *state,
                  const reeve_description *description, reeve_action_set revealed,
                  const float *rewards)
{
    reeve_weights weights = weights_of(options, state);
    knowledge known;
    recall(&weights, description, &known);
    unsigned visits = known.own != NULL ? known.own->visits : 0;
    lesson taught = {
        .tuning = tuning_of(options), .actions = options->actions, .revealed = revealed};
    float best = -INFINITY;
    for (unsigned action = 0; action < options->actions; action++) {
        if (reeve_action_set_has(revealed, action)) {
            estimate logit = predict(&known, action);
            taught.corrections[action] = correct(logit, sharing_after(visits), rewards[action]);
            taught.favourite = logit.mean > best ? action : taught.favourite;
            best = REEVE_MAX(best, logit.mean);
        }
    }
    taught.others_step = -taught.tuning->coupling * taught.corrections[taught.favourite].step /
                         (float)REEVE_MAX(options->actions - 1, 1);
    reeve_slot *own = reeve_weights_claim(&weights, known.whole.hash);
    if (teach(own, &taught, CONTEXT_VALUE, 1, 1)) {
        retry_unrevealed(own, &taught, &known);
    }
    teach_shared(&weights, &taught, description, visits);
}

const reeve_algorithm reeve_algorithm_logistic = {
    .name = "default", .size = size, .score = score, .learn = learn};
