/* The installation's secret and the keys derived from it. */
#pragma once

#include "base/hash.h"

/* It must outlive restarts, or clearances and all that was learnt are void. */
typedef struct {
    uint8_t bytes[32];
} reeve_secret;

typedef struct {
    reeve_key tables;  /* for every hash of visitors' text */
    reeve_key signing; /* for challenges and clearances */
} reeve_keys;

enum {
    REEVE_OTHER_KEYS = 2
};

/* What a node's filter knows of its fleet. Zeroed without one. */
typedef struct {
    uint64_t nodes;    /* this one included */
    reeve_key signing; /* in place of the one derived from the secret */
    /* The previous signing key, and the next, which some node may have turned to already. */
    reeve_key also_accepted[REEVE_OTHER_KEYS];
    uint64_t rank; /* this node's place among them, from 0 */
} reeve_fleet_terms;

reeve_keys reeve_keys_derive(const reeve_secret *secret);
