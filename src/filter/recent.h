/* The last few distinct hashes of something, which tell a handful of sources from many. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    REEVE_RECENT_COUNT = 4
};

typedef struct {
    uint32_t hashes[REEVE_RECENT_COUNT], next;
} reeve_recent;

/* Whether `hash` is not among the last few distinct ones, which it then joins. */
static inline bool reeve_recent_add(reeve_recent *recent, uint32_t hash)
{
    for (int i = 0; i < REEVE_RECENT_COUNT; i++) {
        if (recent->hashes[i] == hash) {
            return false;
        }
    }
    recent->hashes[recent->next++ % REEVE_RECENT_COUNT] = hash;
    return true;
}
