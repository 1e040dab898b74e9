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

reeve_keys reeve_keys_derive(const reeve_secret *secret);
