/*
 * Recent outcomes. Fields, policies and signs are stored by name, so that a later release with
 * other features can learn from them again.
 */
#pragma once

#include "filter/trainer.h"
#include "store/db.h"

/* Each shelf has its own quota, so that a flood of one sort never pushes out another. */
typedef enum {
    REEVE_SHELF_PASSED,
    REEVE_SHELF_HELD_OFF,
    REEVE_SHELF_BOTHERED, /* restricted, though not judged unwanted */
    REEVE_SHELF_WRITING,
    REEVE_SHELVES
} reeve_shelf;

enum {
    REEVE_SHELF_ROWS_MAX = 40000
};

reeve_shelf reeve_outcome_shelf(const reeve_outcome *outcome);

/* `settings` names the operator's own policies, here and below. */
void reeve_outcomes_add(reeve_db *db, const reeve_outcome *outcome, const reeve_settings *settings);

/* Deletes the oldest rows beyond the shelf's quota. */
void reeve_outcomes_trim(reeve_db *db, reeve_shelf shelf);

/* These return how many rows they deleted. An empty `site` stands for every site. */
int64_t reeve_outcomes_expire(reeve_db *db, reeve_time before, reeve_time now);
int64_t reeve_outcomes_forget(reeve_db *db, const reeve_network *network, const char *site);

/* A member left zero selects everything. */
typedef struct {
    const reeve_network *network;
    const uint32_t *visit; /* as in a decision id */
    uint64_t kind_id;
    const char *site, *policy, *verdict;
    const char *text; /* part of the agent or path, in either case */
    reeve_time since, until;
    bool writing; /* only those whose writes reached the site */
    size_t limit; /* keeps the newest */
} reeve_outcome_filter;

/* Calls `take` for each, oldest first. It must not use `db`. */
void reeve_outcomes_each(reeve_db *db, const reeve_outcome_filter *filter,
                         const reeve_settings *settings,
                         void (*take)(const reeve_outcome *outcome, void *user), void *user);

typedef void reeve_latest_taker(const reeve_outcome *outcome, reeve_span policy, void *user);

/* Calls `take` for the newest of each shelf, with the stored name of each one's policy. */
void reeve_outcomes_each_latest(reeve_db *db, const char *site, size_t per_shelf,
                                reeve_latest_taker *take, void *user);

/* An array, newest first, of what reeve_outcome_json makes. */
json_t *reeve_outcomes_json(reeve_db *db, const reeve_outcome_filter *filter);

/* For each site with stored outcomes: {"site", "outcomes", "restricted", "unwanted"}. */
json_t *reeve_outcomes_sites(reeve_db *db);
