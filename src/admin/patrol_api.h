/* The patrol's part of the admin listener. Each returns NULL, with the error set, on failure. */
#pragma once

#include "patrol/task.h"
#include "store/db.h"

/* The summary, with the components and incidents of `site` (empty for all), the pressing first. */
json_t *reeve_patrol_api_view(reeve_db *ledger, const char *site, reeve_error *error);

json_t *reeve_patrol_api_incident(reeve_db *ledger, reeve_db *store, const char *id,
                                  reeve_error *error);

/* Leaves the request that `body` makes for a component or an update, and does not wait for it. */
json_t *reeve_patrol_api_request(reeve_db *ledger, reeve_task task, json_t *body,
                                 reeve_error *error);
