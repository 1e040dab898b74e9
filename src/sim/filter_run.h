/* Plays a learner against the world, and keeps the score. */
#pragma once

#include "sim/filter_world.h"

enum {
    REEVE_CURVE_POINTS = 100,
    REEVE_TURNS = 2
};

/* Means over the runs. */
typedef struct {
    double regret;           /* against the best action for each context */
    double regret_deviation; /* of one run */
    double floor; /* further regret against the best action for each class, which none can avoid */
    double wrong; /* choices with regret */
    /* Visits of the drifting context until it is handled well after each turn; NaN if never. */
    double lags[REEVE_TURNS];
    double nanoseconds;               /* of CPU time a step, the simulator's own included */
    double curve[REEVE_CURVE_POINTS]; /* the regret after each equal part of the steps */
} reeve_score;

/* The runs have the seeds from `seed` on. */
REEVE_MUST_CHECK bool reeve_experiment_run(const reeve_corpus *corpus,
                                           const reeve_experiment *experiment, uint64_t seed,
                                           uint64_t runs, reeve_score *score, reeve_error *error);
