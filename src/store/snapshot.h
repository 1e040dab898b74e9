/* What the trainer has learnt, stored in chunks so that a save writes only those that changed. */
#pragma once

#include "base/hash.h"
#include "store/db.h"

/* What the store is known to hold. Starts zeroed. */
typedef struct {
    reeve_key key;
    uint64_t *hashes;
    size_t count;
} reeve_snapshot;

/* The stored bytes, for the caller to free; NULL if there are none. */
char *reeve_snapshot_read(reeve_snapshot *snapshot, reeve_db *db, size_t *size);

/* Returns how many chunks it wrote. If the transaction then fails, call reeve_snapshot_clear. */
size_t reeve_snapshot_write(reeve_snapshot *snapshot, reeve_db *db, reeve_span bytes);

/* Frees the hashes, so that the next write is a whole one. */
void reeve_snapshot_clear(reeve_snapshot *snapshot);
