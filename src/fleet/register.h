/*
 * The operator's orders in the form that nodes share: for each subject and site the latest entry,
 * which may be one that undoes. Nodes that have seen the same entries, in any order, have the same
 * overrides and modes. An entry is the JSON text [time, action, subject, site, expires].
 */
#pragma once

#include "base/time.h"
#include "store/db.h"

/* Enters what was ordered on this node. Call it first, in the transaction that takes entries. */
void reeve_register_update(reeve_db *db, reeve_time now);

/* Carries another node's entry out, unless a later one is known. False if it is malformed. */
bool reeve_register_take(reeve_db *db, reeve_span entry);

/* Drops the undoings and forgets from before that time, which name addresses. */
void reeve_register_expire(reeve_db *db, reeve_time before);

/* An object whose keys are the entries. */
json_t *reeve_register_entries(reeve_db *db);
