/*
 * The visits that wrote to an incident's sites between the last clean probe and the finding. They
 * are looked up in the filter's store each time, so that addresses expire and are forgotten there.
 */
#pragma once

#include "filter/trainer.h"
#include "store/db.h"
#include "system/pool.h"

/* One outcome for each visit, the least wanted first. */
typedef REEVE_LIST(reeve_outcome) reeve_writers;

/* The caller finishes both stores. */
reeve_writers reeve_writers_find(reeve_db *ledger, reeve_db *store, int64_t incident,
                                 reeve_pool *pool);

/* Adds `writer_count` and the first `most` as `writers` to `object`. */
void reeve_writers_describe(const reeve_writers *writers, size_t most, json_t *object);

/* Whether a component's array of server names holds this one, in either case. */
bool reeve_sites_include(const json_t *sites, const char *site);
