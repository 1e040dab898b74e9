/* What each policy would have earned on a visit, given how likely it is that the visit was
 * unwanted. */
#pragma once

#include "filter/trainer.h"

/* The policies among which the learner chooses. Only an alarm opens those that restrict. */
reeve_action_set reeve_policies_open_to(reeve_kind kind, const reeve_settings *settings,
                                        bool alarmed);

/* Fills the reward of each policy that an alarm would open, and returns which those are. */
reeve_action_set reeve_rewards_compute(const reeve_report *report, float unwanted,
                                       const reeve_settings *settings,
                                       float rewards[REEVE_POLICIES_MAX]);
