/* What the trainer has learnt, in the store: a snapshot, and the outcomes stored after it. */
#pragma once

#include "filter/saving.h"
#include "store/snapshot.h"

/* Within a transaction, and once every outcome that is to be stored has been. */
void reeve_learnt_save(reeve_snapshot *snapshot, reeve_db *db, reeve_trainer *trainer,
                       reeve_time now);

/* Whether outcomes were stored after the snapshot. They expire, so another should be saved. */
bool reeve_learnt_is_behind(reeve_db *db);

/*
 * Into a new trainer, which has its rules. A learner that the snapshot does not yield is rebuilt
 * from the stored outcomes. Returns how much it did yield; all, if there is none yet.
 */
reeve_loaded reeve_learnt_load(reeve_snapshot *snapshot, reeve_db *db, reeve_trainer *trainer,
                               const reeve_settings *settings, reeve_time now);
