/* The two judges behind reeve_episode_judge, and what they share. */
#pragma once

#include "filter/verdict.h"

/* The probability that an episode of each sort is unwanted. */
static const struct {
    float confirmed, plausible, unknown, suspect, likely, certain;
} reeve_odds = {0.03F, 0.12F, 0.35F, 0.65F, 0.9F, 0.97F};

/* How often `episode` showed the sign. */
#define REEVE_SEEN(sign) ((float)episode->report.tally.counts[REEVE_SIGN_##sign])

static inline float reeve_episode_successes(const reeve_episode *episode)
{
    return REEVE_SEEN(PAGES) + REEVE_SEEN(ASSETS) + REEVE_SEEN(DATA) + REEVE_SEEN(FILES);
}

/* For visits that can take a check. */
void reeve_judge_browsing(const reeve_episode *episode, const reeve_circumstances *circumstances,
                          reeve_judgement *judgement);

/* For those that cannot, which are judged by the harm that they do. */
void reeve_judge_tool(const reeve_episode *episode, const reeve_circumstances *circumstances,
                      reeve_judgement *judgement);
