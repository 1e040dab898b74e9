#include "logs/warm_start.h"

#include <stdlib.h>

#include "daemon/claim.h"
#include "system/clock.h"
#include "system/file.h"

bool reeve_warm_start_open(reeve_warm_start *state, const char *path, const char *user,
                           reeve_secret *secret, reeve_error *error)
{
    reeve_account account;
    *state = (reeve_warm_start){.path = path, .folder = -1};
    if (reeve_account_choose(user, path, &account, error)) {
        state->folder = reeve_folder_open(path, "state folder", &account, 0700, error);
    }
    if (state->folder >= 0 && reeve_claim_lock(state->folder, path, 0, error)) {
        state->db = reeve_state_open(path, &account, error);
    }
    return state->db && reeve_state_key(state->db, "secret", secret, sizeof *secret, error);
}

bool reeve_warm_start_load(reeve_warm_start *state, reeve_trainer *trainer, reeve_error *error)
{
    size_t size;
    char *saved = reeve_snapshot_read(&state->snapshot, state->db, &size);
    bool usable =
        !saved || reeve_trainer_restore(trainer, (reeve_span){saved, size}, reeve_clock_now());
    free(saved);
    return reeve_db_finish(state->db, error) &&
           (usable || REEVE_FAIL(error,
                                 "the model in %s is from another learner or release, or damaged; "
                                 "give the --config that it is run with, or another --state",
                                 state->path));
}

bool reeve_warm_start_save(reeve_warm_start *state, reeve_trainer *trainer, reeve_time now,
                           reeve_error *error)
{
    reeve_db_begin(state->db, REEVE_DB_DURABLE);
    reeve_snapshot_write(&state->snapshot, state->db, reeve_trainer_save(trainer, now));
    return reeve_db_finish(state->db, error);
}

void reeve_warm_start_close(reeve_warm_start *state)
{
    if (state->path) {
        reeve_snapshot_clear(&state->snapshot);
        reeve_db_close(state->db);
        reeve_descriptor_close(&state->folder);
    }
}
