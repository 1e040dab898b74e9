/* The record of what the operator ordered. */
#pragma once

#include "base/address.h"
#include "base/time.h"
#include "store/db.h"

typedef struct {
    reeve_time time;
    const char *actor;   /* a user's name, or "admin" for the admin listener */
    const char *name;    /* "allow", "deny", "undo", "forget" or "mode" */
    const char *subject; /* a network, or a mode */
    const char *site;    /* empty for every site */
    reeve_time expires;  /* 0 for never */
} reeve_action_record;

void reeve_actions_add(reeve_db *db, const reeve_action_record *action);

/* The newest first. */
json_t *reeve_actions_json(reeve_db *db, size_t limit);

/* Grows with every action, so that the daemon can tell when there are new ones. */
int64_t reeve_actions_last(reeve_db *db);

/* Calls `take` for each `forget` that follows the action `after` and is no older than `since`. */
void reeve_actions_each_forget(reeve_db *db, int64_t after, reeve_time since,
                               void (*take)(const reeve_network *, reeve_time, void *), void *user);

/* Returns how many it deleted. */
int64_t reeve_actions_expire(reeve_db *db, reeve_time before);
