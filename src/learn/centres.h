/*
 * A capped set of points, each with a reach, indexed to find those near a given point.
 *
 * Metric trees need the triangle inequality, which the distance lacks. The index is a Bloom filter
 * of each centre's tokens instead, stored by row so that one pass tests a token against all
 * centres. It can only overcount shared tokens, so it gives a lower bound on every distance.
 */
#pragma once

#include "learn/point.h"

enum {
    REEVE_CENTRES_MAX = 960,
    REEVE_CENTRES_ROWS = 64,
    REEVE_TOKEN_KINDS = 3 /* words, keys and versions */
};

/* All zero when empty. */
typedef struct {
    uint32_t count;
    uint32_t edition; /* changes with any point or reach */
    float reaches[REEVE_CENTRES_MAX];
    /* What sharing one token takes off the distance at most, in the units of centres.c. */
    int16_t token_shares[REEVE_TOKEN_KINDS][REEVE_CENTRES_MAX];
    uint8_t rows[REEVE_CENTRES_ROWS][REEVE_CENTRES_MAX];
    reeve_point points[REEVE_CENTRES_MAX];
} reeve_centres;

/* In the order of their indices. */
typedef struct reeve_nearby {
    uint32_t edition; /* of the centres that were searched */
    unsigned count;
    uint16_t indices[REEVE_CENTRES_MAX];
    float distances[REEVE_CENTRES_MAX];
} reeve_nearby;

/* Replaces the centre at `index`, or appends one if that is `count`. */
void reeve_centres_put(reeve_centres *centres, unsigned index, const reeve_point *point,
                       float reach);

void reeve_centres_extend(reeve_centres *centres, unsigned index, float reach);

/* Finds exactly the centres that have `point` within their reach. */
void reeve_centres_find(const reeve_centres *centres, const reeve_point *point,
                        reeve_nearby *nearby);

/* The first of the nearest centres, whatever its reach; `count` if none is `within` distance. */
unsigned reeve_centres_nearest(const reeve_centres *centres, const reeve_point *point,
                               float within);

bool reeve_centres_are_valid(const reeve_centres *centres);
