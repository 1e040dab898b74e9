/* Keyed hashing, so that visitors cannot aim their text at a table slot. */
#pragma once

#include <stdint.h>

#include "base/span.h"

typedef struct {
    uint8_t bytes[16];
} reeve_key;

/* SipHash-2-4. */
uint64_t reeve_hash_span(const reeve_key *key, reeve_span span);

/* Folds `value` into `hash`. It keeps a secret only if `hash` came from reeve_hash_span. */
static inline uint64_t reeve_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ (hash >> 31)) * 0x9e3779b97f4a7c15U + value;
    hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ (hash >> 27)) * 0x94d049bb133111ebU;
    return hash ^ (hash >> 31);
}
