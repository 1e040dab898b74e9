/*
 * The one interface to the contextual bandits.
 *
 * A learner is a single block of the caller's memory, aligned to 8 bytes and free of pointers, so
 * its bytes are also its snapshot: they can be copied, stored and opened in another process.
 */
#pragma once

#include "base/hash.h"
#include "base/random.h"
#include "learn/description.h"

enum {
    REEVE_ACTIONS_MAX = 16
};

/* Bit n stands for action n. */
typedef uint32_t reeve_action_set;

typedef enum {
    REEVE_LEARNER_DEFAULT,
    REEVE_LEARNER_CMABFAS,
    REEVE_LEARNER_CLUSTERS,
    REEVE_LEARNER_KINDS
} reeve_learner_kind;

typedef struct {
    reeve_learner_kind kind;
    unsigned actions;
    /*
     * A live learner is small enough to publish every second. It is told most actions' rewards,
     * so it explores little, and it chooses action 0 until it has learnt of a better one.
     */
    bool live;
    reeve_key key;
} reeve_learner_options;

typedef struct reeve_learner reeve_learner;

const char *reeve_learner_kind_name(reeve_learner_kind kind);
REEVE_MUST_CHECK bool reeve_learner_kind_parse(const char *name, reeve_learner_kind *kind);

size_t reeve_learner_size(const reeve_learner_options *options);
reeve_learner *reeve_learner_init(void *memory, const reeve_learner_options *options);

/* The learner in `bytes`, used in place; NULL unless they hold one that is safe to use. */
const reeve_learner *reeve_learner_open(reeve_span bytes);
const reeve_learner_options *reeve_learner_options_of(const reeve_learner *learner);

/* Prepares the paper's context for choosing and learning. The spans are not kept. */
void reeve_learner_describe(const reeve_learner *learner, reeve_span method, reeve_span target,
                            reeve_span agent, reeve_description *description);

/* The same, for a caller that keeps the agents that it has parsed with the learner's key. */
void reeve_learner_describe_parsed(const reeve_learner *learner, reeve_span method,
                                   reeve_span target, const reeve_parsed_agent *agent,
                                   reeve_description *description);

/* The most promising of the `allowed` actions, of which there must be one. */
unsigned reeve_learner_choose(const reeve_learner *learner, const reeve_description *description,
                              reeve_action_set allowed, reeve_random *random);

/* `rewards[action]`, in [0, 1], is read for each action in `revealed`, which includes `taken`. */
void reeve_learner_learn(reeve_learner *learner, const reeve_description *description,
                         unsigned taken, reeve_action_set revealed, const float *rewards);
