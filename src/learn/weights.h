/*
 * The default learner's table: a slot for each feature, found by its keyed hash. Features that want
 * one slot wear down its holder, so those that never repeat cannot push out the common ones.
 */
#pragma once

#include <stdint.h>

#include "base/span.h"

/* All zero before any evidence. */
typedef struct {
    float mean;
    float certainty; /* the prior's variance less the present one */
    float bias;      /* the recent mean error of the predictions that it took part in */
} reeve_belief;

typedef struct {
    uint32_t tag;
    uint16_t visits;
    uint8_t hold; /* how often other features must ask for the slot before they get it */
    float shortfall;
    reeve_belief beliefs[]; /* by action */
} reeve_slot;

typedef struct {
    const char *slots;
    size_t slot_size, slot_count;
} reeve_weights;

/* `memory` is all zero at first. */
static inline reeve_weights reeve_weights_over(const void *memory, size_t bytes, unsigned actions)
{
    size_t slot_size = sizeof(reeve_slot) + actions * sizeof(reeve_belief);
    return (reeve_weights){memory, slot_size, bytes / slot_size};
}

static inline reeve_slot *reeve_weights_home(const reeve_weights *weights, uint64_t hash)
{
    return (reeve_slot *)(weights->slots +
                          ((hash >> 32) * weights->slot_count >> 32) * weights->slot_size);
}

static inline bool reeve_slot_belongs_to(const reeve_slot *home, uint64_t hash)
{
    return home->tag == (uint32_t)hash;
}

/* The feature's slot, or NULL while a commoner feature holds it. */
static inline reeve_slot *reeve_weights_claim(const reeve_weights *weights, uint64_t hash)
{
    reeve_slot *home = reeve_weights_home(weights, hash);
    if (!reeve_slot_belongs_to(home, hash)) {
        if (home->hold > 0) {
            home->hold--;
            return NULL;
        }
        memset(home, 0, weights->slot_size);
        home->tag = (uint32_t)hash;
    }
    home->hold = (uint8_t)REEVE_MIN(home->hold + 1, UINT8_MAX);
    home->visits = (uint16_t)REEVE_MIN(home->visits + 1, UINT16_MAX);
    return home;
}
