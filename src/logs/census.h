/* Who came: follows the visits of a log in constant memory, and sums them up as they end. */
#pragma once

#include <stdio.h>

#include "filter/filter.h"
#include "logs/entry.h"
#include "logs/visitor.h"

typedef struct reeve_census reeve_census;

/* Writes each visit to `visits`, unless that is NULL, as a line of JSON. Release with free(). */
reeve_census *reeve_census_new(const reeve_filter *filter, FILE *visits);

/* Starts loading the visit's entry, so that the filter can work meanwhile. */
void reeve_census_expect(reeve_census *census, const reeve_decision *decision);

/* Counts the request that was expected. True if it is the first of its visit. */
bool reeve_census_count(reeve_census *census, const reeve_entry *entry,
                        const reeve_decision *decision);

/* A trainer's on_outcome, with the census as its `user`. */
void reeve_census_judge(const reeve_outcome *outcome, void *user);

/* Ends all visits, and returns the sums. */
json_t *reeve_census_finish(reeve_census *census, const reeve_settings *settings);
