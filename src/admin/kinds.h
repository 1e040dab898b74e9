/* The kinds of visitor among the latest stored outcomes, in the operator's words. */
#pragma once

#include "base/time.h"
#include "store/db.h"

/*
 * An array, the commonest first, of {"subject", "name", "policy", "evidence", "outcomes",
 * "verdicts", "addresses", "agents", "agent_count", "last", "override"}. `site` may be empty.
 */
json_t *reeve_kinds_json(reeve_db *db, const char *site, reeve_time now);
