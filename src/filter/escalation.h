/*
 * Each failure in a row weighs more than the last, so that a client that only ever fails is stopped
 * sooner, and cannot stay below the leak by going slowly.
 */
#pragma once

#include "base/span.h"

typedef struct {
    float doubling; /* the length of a run at which its next failure counts twice */
    float most;
} reeve_escalation;

static inline float reeve_escalate(const reeve_escalation *terms, unsigned run)
{
    float length = (float)run / terms->doubling;
    return REEVE_MIN(1 + length * length, terms->most);
}
