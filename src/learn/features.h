/* The paper's context as hashed features, for the default learner. */
#pragma once

#include "learn/description.h"

/* Adds them to a description whose point is parsed from the same text and not yet sorted. */
void reeve_features_add(const reeve_key *key, reeve_span target, uint64_t agent_hash,
                        reeve_description *description);
