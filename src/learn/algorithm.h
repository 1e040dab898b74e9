/* What each kind of learner provides behind learner.h. */
#pragma once

#include "learn/learner.h"

/* A learner's `state` starts as `size` zero bytes. */
typedef struct {
    const char *name;
    size_t (*size)(const reeve_learner_options *options);
    /* Checks every count and index that `choose` and `learn` trust. NULL if they trust none. */
    bool (*is_valid)(const reeve_learner_options *options, const void *state);
    /* Scores at least the allowed actions; the highest wins. Live, scores are expected rewards. */
    void (*score)(const reeve_learner_options *options, const void *state,
                  const reeve_description *description, reeve_action_set allowed, float *scores);
    void (*learn)(const reeve_learner_options *options, void *state,
                  const reeve_description *description, reeve_action_set revealed,
                  const float *rewards);
} reeve_algorithm;

extern const reeve_algorithm reeve_algorithm_logistic;
extern const reeve_algorithm reeve_algorithm_cmabfas;
extern const reeve_algorithm reeve_algorithm_clusters;

static inline bool reeve_action_set_has(reeve_action_set set, unsigned action)
{
    return (set >> action & 1) != 0;
}
