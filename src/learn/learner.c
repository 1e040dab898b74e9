#include "learn/learner.h"

#include <math.h>
#include <stdalign.h>

#include "learn/algorithm.h"
#include "learn/features.h"

/* Changes whenever stored bytes would mean something else: layouts, features or distances. */
static const uint64_t FORMAT = 0x326e7261656c7270U;

/* The expected reward by which an action must beat action 0 before a live learner takes it. */
static const float LIVE_MARGIN = 0.03F;

static const reeve_algorithm *const ALGORITHMS[REEVE_LEARNER_KINDS] = {
    [REEVE_LEARNER_DEFAULT] = &reeve_algorithm_logistic,
    [REEVE_LEARNER_CMABFAS] = &reeve_algorithm_cmabfas,
    [REEVE_LEARNER_CLUSTERS] = &reeve_algorithm_clusters};

struct reeve_learner {
    uint64_t format;
    reeve_learner_options options;
    uint64_t state[];
};

const char *reeve_learner_kind_name(reeve_learner_kind kind)
{
    return ALGORITHMS[kind]->name;
}

bool reeve_learner_kind_parse(const char *name, reeve_learner_kind *kind)
{
    for (reeve_learner_kind each = 0; each < REEVE_LEARNER_KINDS; each++) {
        if (strcmp(name, ALGORITHMS[each]->name) == 0) {
            *kind = each;
            return true;
        }
    }
    return false;
}

size_t reeve_learner_size(const reeve_learner_options *options)
{
    size_t unit = alignof(reeve_learner);
    return sizeof(reeve_learner) +
           (ALGORITHMS[options->kind]->size(options) + unit - 1) / unit * unit;
}

reeve_learner *reeve_learner_init(void *memory, const reeve_learner_options *options)
{
    reeve_learner_options wanted = *options; /* they may lie in `memory` */
    reeve_learner *learner = memset(memory, 0, reeve_learner_size(&wanted));
    learner->format = FORMAT;
    /* Field by field, so that no padding from the caller's stack gets into a snapshot. */
    learner->options.kind = wanted.kind;
    learner->options.actions = wanted.actions;
    learner->options.live = wanted.live;
    learner->options.key = wanted.key;
    return learner;
}

static bool options_are_valid(const reeve_learner_options *options)
{
    const unsigned char *live = (const unsigned char *)&options->live;
    return (unsigned)options->kind < REEVE_LEARNER_KINDS && options->actions >= 1 &&
           options->actions <= REEVE_ACTIONS_MAX && *live <= 1;
}

const reeve_learner *reeve_learner_open(reeve_span bytes)
{
    if (bytes.length < sizeof(reeve_learner) ||
        (uintptr_t)bytes.data % alignof(reeve_learner) != 0) {
        return NULL;
    }
    const reeve_learner *learner = (const void *)bytes.data;
    const reeve_learner_options *options = &learner->options;
    if (learner->format != FORMAT || !options_are_valid(options) ||
        bytes.length != reeve_learner_size(options)) {
        return NULL;
    }
    const reeve_algorithm *algorithm = ALGORITHMS[options->kind];
    bool valid = algorithm->is_valid == NULL || algorithm->is_valid(options, learner->state);
    return valid ? learner : NULL;
}

const reeve_learner_options *reeve_learner_options_of(const reeve_learner *learner)
{
    return &learner->options;
}

void reeve_learner_describe_parsed(const reeve_learner *learner, reeve_span method,
                                   reeve_span target, const reeve_parsed_agent *agent,
                                   reeve_description *description)
{
    const reeve_learner_options *options = &learner->options;
    description->feature_count = 0;
    description->memo = NULL;
    description->point = agent->point;
    reeve_point_add_request(&options->key, method, target, &description->point);
    if (options->kind == REEVE_LEARNER_DEFAULT) {
        reeve_features_add(&options->key, target, agent->hash, description);
    } else {
        reeve_point_sort(&description->point);
    }
}

void reeve_learner_describe(const reeve_learner *learner, reeve_span method, reeve_span target,
                            reeve_span agent, reeve_description *description)
{
    reeve_parsed_agent parsed = {.hash = reeve_hash_span(&learner->options.key, agent)};
    reeve_point_parse_agent(&learner->options.key, agent, &parsed.point);
    reeve_learner_describe_parsed(learner, method, target, &parsed, description);
}

unsigned reeve_learner_choose(const reeve_learner *learner, const reeve_description *description,
                              reeve_action_set allowed, reeve_random *random)
{
    const reeve_learner_options *options = &learner->options;
    float scores[REEVE_ACTIONS_MAX] = {0};
    ALGORITHMS[options->kind]->score(options, learner->state, description, allowed, scores);
    if (options->live) {
        scores[0] += LIVE_MARGIN;
    }
    unsigned best = 0;
    unsigned ties = 0;
    for (unsigned action = 0; action < options->actions; action++) {
        if (!reeve_action_set_has(allowed, action)) {
            continue;
        }
        if (ties == 0 || scores[action] > scores[best]) {
            best = action;
            ties = 1;
        } else if (scores[action] == scores[best] && !options->live &&
                   reeve_random_below(random, ++ties) == 0) {
            best = action;
        }
    }
    return best;
}

void reeve_learner_learn(reeve_learner *learner, const reeve_description *description,
                         unsigned taken, reeve_action_set revealed, const float *rewards)
{
    const reeve_learner_options *options = &learner->options;
    /* One stray reward would otherwise spoil a model for good. */
    float bounded[REEVE_ACTIONS_MAX] = {0};
    reeve_action_set usable = 0;
    for (unsigned action = 0; action < options->actions; action++) {
        if ((action == taken || reeve_action_set_has(revealed, action)) &&
            !isnan(rewards[action])) {
            bounded[action] = REEVE_MAX(0.0F, REEVE_MIN(rewards[action], 1.0F));
            usable |= 1U << action;
        }
    }
    ALGORITHMS[options->kind]->learn(options, learner->state, description, usable, bounded);
}
