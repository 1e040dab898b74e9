/* Says what was seen of a visitor, what was chosen, why, and what would change it. */
#pragma once

#include "filter/policy.h"
#include "store/db.h"

/*
 * `subject` is a decision id, an address, a network or a kind's id; `site` is empty for every site.
 * The result has "sentences", "decision", "overrides" and "visits". `db` may be NULL for an id,
 * which then speaks for itself; for an address the result is then NULL, with `error` left alone.
 */
json_t *reeve_explain(reeve_db *db, const char *subject, const char *site, reeve_time now,
                      reeve_error *error);
