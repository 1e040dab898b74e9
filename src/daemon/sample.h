/*
 * The outcomes that wait to be stored. Past a shelf's capacity each has an equal chance to be kept,
 * so that the store's work is bounded however large a flood is.
 */
#pragma once

#include "store/outcomes.h"

enum {
    REEVE_SAMPLE_SHELF_SIZE = 128
};

/* Starts zeroed. */
typedef struct {
    reeve_random random;
    uint32_t offered[REEVE_SHELVES];
    uint32_t untrimmed[REEVE_SHELVES]; /* rows written since the shelf was last trimmed */
    reeve_outcome kept[REEVE_SHELVES][REEVE_SAMPLE_SHELF_SIZE];
} reeve_sample;

/* False if this outcome, or an earlier one in its place, is left out. */
bool reeve_sample_offer(reeve_sample *sample, const reeve_outcome *outcome);

size_t reeve_sample_count(const reeve_sample *sample, reeve_shelf shelf);

/*
 * Drops the visits from before a `forget`, and returns how many. Call it in the transaction that
 * stores the rest: an order then either shows here, or comes later and deletes them itself.
 */
size_t reeve_sample_drop_forgotten(reeve_sample *sample, reeve_db *db);

/* Adds what is kept to the store, and empties the sample. */
void reeve_sample_store(reeve_sample *sample, reeve_db *db, const reeve_settings *settings);
