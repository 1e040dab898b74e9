/* Leaves what a replay has learnt in a state folder, for the live filter to start from. */
#pragma once

#include "filter/trainer.h"
#include "store/snapshot.h"

typedef struct {
    const char *path;
    int folder; /* locked */
    reeve_db *db;
    reeve_snapshot snapshot;
} reeve_warm_start;

/*
 * Creates and locks the folder, and reads its secret. `user` is as for reeve_account_choose. Close
 * it even if this fails.
 */
REEVE_MUST_CHECK bool reeve_warm_start_open(reeve_warm_start *state, const char *path,
                                            const char *user, reeve_secret *secret,
                                            reeve_error *error);

/* Gives the trainer what the folder knows already, so that saving loses none of it. */
REEVE_MUST_CHECK bool reeve_warm_start_load(reeve_warm_start *state, reeve_trainer *trainer,
                                            reeve_error *error);
REEVE_MUST_CHECK bool reeve_warm_start_save(reeve_warm_start *state, reeve_trainer *trainer,
                                            reeve_time now, reeve_error *error);
void reeve_warm_start_close(reeve_warm_start *state);
