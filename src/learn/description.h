/* A context in the form that learners work on. */
#pragma once

#include "learn/point.h"

enum {
    REEVE_FEATURES_MAX = 112
};

typedef struct {
    uint64_t hash;     /* of the whole text */
    reeve_point point; /* from reeve_point_parse_agent */
} reeve_parsed_agent;

typedef struct {
    uint64_t hash;
    float value;
} reeve_feature;

typedef struct {
    reeve_point point;
    /* NULL, or zeroed room in which one learner keeps its search for this point, for next time. */
    struct reeve_nearby *memo;
    unsigned feature_count;
    reeve_feature features[REEVE_FEATURES_MAX];
} reeve_description;

/* Adds a feature beyond the paper's, which only the default learner reads. `hash` is keyed. */
static inline void reeve_description_add(reeve_description *description, uint64_t hash, float value)
{
    if (description->feature_count < REEVE_FEATURES_MAX) {
        description->features[description->feature_count++] = (reeve_feature){hash, value};
    }
}
