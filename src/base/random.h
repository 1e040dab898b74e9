/* Fast, seeded random numbers. Secrets come from libsodium instead. */
#pragma once

#include "base/hash.h"

/* Any value is a valid seed. */
typedef struct {
    uint64_t state;
} reeve_random;

static inline uint64_t reeve_random_next(reeve_random *random)
{
    random->state += 0x9e3779b97f4a7c15U;
    return reeve_hash_mix(0, random->state);
}

/* In [0, 1). */
static inline double reeve_random_unit(reeve_random *random)
{
    return (double)(reeve_random_next(random) >> 11) * 0x1p-53;
}

/* In [0, bound). */
static inline uint32_t reeve_random_below(reeve_random *random, uint32_t bound)
{
    return (uint32_t)(((reeve_random_next(random) >> 32) * bound) >> 32);
}
