/*
 * The keys that a fleet's nodes hold in common. Of two charters, the one whose bytes sort first
 * wins: the older fleet's, and then the later week's. So any node can restore it after a flush,
 * and a newcomer cannot displace it.
 */
#pragma once

#include "base/time.h"
#include "filter/keys.h"

typedef struct {
    uint8_t founded[8];    /* big-endian, as is the next */
    uint8_t weeks_left[4]; /* counts down from UINT32_MAX */
    reeve_secret secret;
    reeve_key previous, signing, next;
} reeve_charter;

/* A node's own proposal, under which its earlier clearances stay good. */
reeve_charter reeve_charter_found(const reeve_secret *secret, reeve_time founded, reeve_time now);

/* The charter with its signing keys moved on, if a new week has begun. */
reeve_charter reeve_charter_renew(const reeve_charter *charter, reeve_time now);
