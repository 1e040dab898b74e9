/* A capped set of points, each with a reach, indexed to find those that reach a given point. */
#pragma once

#include "learn/point.h"

enum {
    REEVE_CENTRES_MAX = 1024
};

/* All zero when empty. */
typedef struct {
    uint64_t count;
    float reaches[REEVE_CENTRES_MAX];
    reeve_outline outlines[REEVE_CENTRES_MAX];
    reeve_point points[REEVE_CENTRES_MAX];
} reeve_centres;

/* In the order of their indices. */
typedef struct {
    unsigned count;
    uint16_t indices[REEVE_CENTRES_MAX];
    float distances[REEVE_CENTRES_MAX];
} reeve_nearby;

/* Replaces the centre at `index`, or appends one if that is `count`. */
void reeve_centres_put(reeve_centres *centres, unsigned index, const reeve_point *point,
                       float reach);

/* Finds exactly the centres that have `point` within their reach. */
void reeve_centres_find(const reeve_centres *centres, const reeve_point *point,
                        reeve_nearby *nearby);

bool reeve_centres_are_valid(const reeve_centres *centres);
