/* The world of the filter's experiments: who comes at each step, and what each action earns. */
#pragma once

#include "sim/filter_corpus.h"

typedef struct {
    reeve_learner_kind learner;
    uint64_t steps;
    /* If not 0, the first half draws from so many visits, the second from a third set aside. */
    uint64_t novel;
    uint64_t delay; /* steps between a choice and its reward */
    bool full_feedback;
    /* The commonest context whose visits all suit action 0 is 95% hostile for the middle third. */
    bool drift;
    /* Each visit gets a URL word and an agent token of its own. */
    bool unique;
} reeve_experiment;

typedef struct {
    unsigned context;
    uint64_t nonce;
    /* If this is the context that drifts: 1 while it is hostile, 2 afterwards. Otherwise 0. */
    unsigned turn;
    /* What the best action for its class would earn beyond the best for its context. */
    double floor;
    /* Against the best action for its context, by action. Valid until the next draw. */
    const double *regrets;
    float rewards[REEVE_ACTIONS_MAX];
} reeve_arrival;

typedef struct reeve_world reeve_world;

/* Makes a fresh learner too. NULL, with the error set, if the corpus does not suit. */
reeve_world *reeve_world_new(const reeve_corpus *corpus, const reeve_experiment *experiment,
                             uint64_t seed, reeve_error *error);
void reeve_world_free(reeve_world *world);

reeve_learner *reeve_world_learner(reeve_world *world);

/* Arrivals and their rewards follow from the seed alone, whatever the learner and its choices. */
void reeve_world_draw(reeve_world *world, reeve_arrival *arrival);

/* Valid until the next call. */
const reeve_description *reeve_world_describe(reeve_world *world, const reeve_arrival *arrival);
