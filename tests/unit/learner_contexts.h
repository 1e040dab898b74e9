/* Made-up contexts and learners for the learners' tests. */
#pragma once

#include "learn/learner.h"

/* Free it with test_free. */
reeve_learner *test_learner(reeve_learner_kind kind, unsigned actions, bool live);

/* The context that `number` stands for. Those of different numbers share many tokens, or none. */
void test_describe(const reeve_learner *learner, uint64_t number, reeve_description *description);
