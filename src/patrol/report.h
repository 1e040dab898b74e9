/*
 * The ledger as JSON, and the operator's requests to the running patrol. None of it needs the
 * daemon's memory, so commands and the dashboard share it. The caller finishes the ledger.
 */
#pragma once

#include "patrol/ledger.h"
#include "patrol/task.h"

/* Settings, the deadline, counts by state, open updates and any trouble; no name of a component. */
json_t *reeve_report_summary(reeve_db *ledger);

/* The components whose names match a pattern with wildcards, or equal it. */
json_t *reeve_report_components(reeve_db *ledger, const char *pattern);

/* Newest first, each with its first few findings. */
json_t *reeve_report_incidents(reeve_db *ledger, bool with_closed);

/* With every finding that was kept, and the writers unless `store` is NULL. NULL if unknown. */
json_t *reeve_report_incident(reeve_db *ledger, reeve_db *store, int64_t id);

/* The components in an open update; empty if there is no such update. */
json_t *reeve_report_update_members(reeve_db *ledger, int64_t update);

/* From now on, a component that has changed in just this way is accepted when it is probed. */
void reeve_request_accept_update(reeve_db *ledger, int64_t update, reeve_time now);

/* Requests that were added together, by their ids. */
typedef struct {
    int64_t first, count;
} reeve_requests;

/* Asks for a probe of each component, and then for the task. Call it inside a transaction. */
reeve_requests reeve_requests_add(reeve_db *ledger, const json_t *components, reeve_task task,
                                  reeve_time now);

/* How many are not done; -1 if a restart has dropped them. */
int64_t reeve_requests_pending(reeve_db *ledger, reeve_requests requests);

/* Each one's component as it now stands, with `incident` if the probe met one. */
json_t *reeve_requests_results(reeve_db *ledger, reeve_requests requests);
