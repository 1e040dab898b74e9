/* Requests over time by verdict, in a fixed number of steps that widen as the log goes on. */
#pragma once

#include <jansson.h>

#include "filter/trainer.h"

enum {
    REEVE_VERDICTS = REEVE_VERDICT_UNWANTED + 1,
    REEVE_TIMELINE_STEPS = 200
};

/* Starts zeroed. */
typedef struct {
    size_t scale;
    reeve_time first, last;
    uint64_t requests[REEVE_TIMELINE_STEPS][REEVE_VERDICTS]; /* a ring */
} reeve_timeline;

void reeve_timeline_add(reeve_timeline *timeline, reeve_time time, reeve_verdict verdict,
                        uint64_t requests);

/* `start` and `step` in seconds, and an array of counts under each verdict's name. */
json_t *reeve_timeline_json(const reeve_timeline *timeline);
