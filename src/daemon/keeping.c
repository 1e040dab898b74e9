#include <stdio.h>

#include "daemon/clock.h"
#include "daemon/decision_log.h"
#include "daemon/parts.h"
#include "store/actions.h"
#include "store/traffic.h"

static bool finish(reeve_daemon *daemon)
{
    reeve_error error;
    bool finished = reeve_db_finish(daemon->home.db, &error);
    if (!finished) {
        /* On a full disk, this gives back the room that the model and the operator's orders need.
         */
        reeve_db_scrub(daemon->home.db);
    }
    return reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_STORE, finished, &error);
}

static void store_traffic(reeve_daemon *daemon)
{
    reeve_db *db = daemon->home.db;
    reeve_time now = reeve_clock_now();
    const reeve_totals *stored = &daemon->stored_totals;
    for (reeve_policy policy = 0; policy < REEVE_POLICIES_MAX; policy++) {
        char name[64];
        snprintf(name, sizeof name, "requests.%s",
                 reeve_settings_policy_name(&daemon->merged.rules.settings, policy));
        reeve_traffic_add(db, now, name,
                          daemon->totals.requests[policy] - stored->requests[policy]);
    }
    for (reeve_counter counter = 0; counter < REEVE_COUNTERS; counter++) {
        reeve_traffic_add(db, now, reeve_counter_name(counter),
                          daemon->totals.counts[counter] - stored->counts[counter]);
    }
}

void reeve_daemon_store_outcomes(reeve_daemon *daemon)
{
    /* An idle daemon publishes too, and that is no news. Every outcome is counted. */
    daemon->stored_totals.counts[REEVE_COUNTER_PUBLICATIONS] =
        daemon->totals.counts[REEVE_COUNTER_PUBLICATIONS];
    if (memcmp(&daemon->totals, &daemon->stored_totals, sizeof daemon->totals) == 0) {
        return;
    }
    const reeve_settings *settings = &daemon->merged.rules.settings;
    if (daemon->decision_log >= 0) {
        reeve_error error;
        bool written =
            reeve_decision_log_write(daemon->decision_log, &daemon->sample, settings, &error);
        reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_DECISION_LOG, written, &error);
    }
    reeve_db_begin(daemon->home.db, REEVE_DB_QUICK);
    reeve_sample_store(&daemon->sample, daemon->home.db, settings);
    store_traffic(daemon);
    if (finish(daemon)) {
        daemon->stored_totals = daemon->totals;
    }
}

void reeve_daemon_save_learning(reeve_daemon *daemon)
{
    /* After a fault, a save that succeeds is also what clears it. */
    if (!daemon->has_unsaved_learning && !daemon->troubles.faults[REEVE_TROUBLE_STORE].text[0]) {
        return;
    }
    reeve_db_begin(daemon->home.db, REEVE_DB_QUICK);
    reeve_snapshot_write(&daemon->snapshot, daemon->home.db,
                         reeve_trainer_save(daemon->trainer, reeve_clock_now()));
    daemon->has_unsaved_learning = !finish(daemon);
    if (daemon->has_unsaved_learning) {
        reeve_snapshot_clear(&daemon->snapshot);
    }
}

void reeve_daemon_expire(reeve_daemon *daemon)
{
    reeve_db *db = daemon->home.db;
    reeve_time now = reeve_clock_now();
    reeve_time before = now - (reeve_time)daemon->config->retention_days * REEVE_DAY;
    reeve_db_begin(db, REEVE_DB_QUICK);
    int64_t addresses = reeve_outcomes_expire(db, before, now) + reeve_overrides_expire(db, now) +
                        reeve_actions_expire(db, before);
    reeve_traffic_expire(db, before, now);
    for (reeve_shelf shelf = 0; shelf < REEVE_SHELVES; shelf++) {
        reeve_outcomes_trim(db, shelf);
    }
    if (finish(daemon) && addresses > 0) {
        reeve_db_scrub(db);
    }
}
