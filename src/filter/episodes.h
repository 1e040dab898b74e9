/*
 * Merges reports into episodes: what one visit did, in one manner, within a few seconds. An episode
 * is judged once, and a visit that goes on starts another.
 */
#pragma once

#include "filter/evidence.h"
#include "filter/table.h"

/* Long enough for a slow phone to load a page's assets or solve its check. */
#define REEVE_EPISODE_LENGTH (4 * REEVE_SECOND)

enum {
    REEVE_EPISODES_MAX = 8192,
    REEVE_SAMPLES_AWAITED_MAX = 64
};

typedef struct {
    reeve_report report;
    reeve_time opened;
    uint8_t redirects_alike; /* how many reports after the first had its redirect */
    bool vouched;            /* the visit went on to do other, honest-looking work */
    bool dissolved;          /* into another episode, or judged before its turn */
} reeve_episode;

/* Starts zeroed. */
typedef struct {
    uint64_t first, next; /* serial numbers of the oldest open episode and of the next new one */
    bool span_nodes;      /* some report has shown that this is a fleet */
    uint64_t first_sample, next_sample;
    uint64_t samples[REEVE_SAMPLES_AWAITED_MAX]; /* the episodes that opened with a sample check */
    reeve_episode ring[REEVE_EPISODES_MAX];
    uint64_t index[REEVE_TABLE_SIZE(2 * REEVE_EPISODES_MAX, sizeof(uint64_t)) / sizeof(uint64_t)];
} reeve_episodes;

/* Starts loading what adding these reports will look up. */
void reeve_episodes_expect(reeve_episodes *episodes, const reeve_batch *batch);

/* There must be room: take every episode that is due first. */
void reeve_episodes_add(reeve_episodes *episodes, const reeve_report *report, reeve_time now);

/* Closes an episode whose time is up, or the oldest if room is short. Valid until the next add. */
reeve_episode *reeve_episodes_take_due(reeve_episodes *episodes, reeve_time now);
