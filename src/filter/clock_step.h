/* When the system's clock is set, what is remembered moves along, so that no time seems to pass. */
#pragma once

#include "filter/filter.h"
#include "filter/member.h"

/* Smaller steps are lived with. */
#define REEVE_CLOCK_STEP_LEAST (5 * REEVE_SECOND)

/* Moves the ranks, and those `members` that are times. The list may be NULL. */
void reeve_table_follow_clock(const reeve_table *table, const reeve_value_member *members,
                              reeve_time step);

/* For just one of the filters that share a memory. Blocks and budgets then run their course. */
void reeve_filter_follow_clock(reeve_filter *filter, reeve_time step);
