/* Writes the daemon's outcomes, counters and learning to the store, and expires them. */
#include <stdio.h>

#include "daemon/parts.h"
#include "store/actions.h"
#include "store/learnt.h"
#include "store/state.h"
#include "store/traffic.h"
#include "system/clock.h"

/* A snapshot is dear to write, and the outcomes stored after it bridge the gap. */
#define SAVE_INTERVAL (10 * REEVE_SECOND)
#define SAVE_RETRY_AFTER (3 * REEVE_SECOND)
#define LOCKED_TO_WARN (5 * REEVE_SECOND)

/* Waiting for another process's lock would hold up the model and the commands too. */
static bool begin(reeve_daemon *daemon)
{
    static const reeve_error locked = {"another process keeps the store locked, so nothing is "
                                       "saved; end its transaction"};
    if (reeve_home_log_is_overgrown(&daemon->home)) {
        reeve_db_scrub(daemon->home.db);
    }
    if (!reeve_home_log_is_overgrown(&daemon->home) && reeve_db_begin_if_free(daemon->home.db)) {
        daemon->locked_since = 0;
        return true;
    }
    reeve_time now = reeve_clock_steady();
    daemon->locked_since = daemon->locked_since ? daemon->locked_since : now;
    if (now - daemon->locked_since >= LOCKED_TO_WARN) {
        reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_STORE, false, &locked);
    }
    return false;
}

static bool finish(reeve_daemon *daemon)
{
    reeve_error error;
    bool finished = reeve_db_finish(daemon->home.db, &error);
    if (!finished) {
        /* On a full disk, this gives back the room that the model and orders need. */
        reeve_db_scrub(daemon->home.db);
    }
    /* Room for a few rows is no room for the snapshot. */
    return (finished && daemon->save_has_failed) ||
           reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_STORE, finished, &error);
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

static bool has_news(reeve_daemon *daemon)
{
    /* An idle daemon publishes too, and that is no news. Every outcome is counted. */
    daemon->stored_totals.counts[REEVE_COUNTER_PUBLICATIONS] =
        daemon->totals.counts[REEVE_COUNTER_PUBLICATIONS];
    return memcmp(&daemon->totals, &daemon->stored_totals, sizeof daemon->totals) != 0;
}

bool reeve_daemon_store_outcomes(reeve_daemon *daemon)
{
    if (!has_news(daemon)) {
        return true;
    }
    if (!begin(daemon)) {
        return false;
    }
    const reeve_settings *settings = &daemon->merged.rules.settings;
    daemon->totals.counts[REEVE_COUNTER_UNSTORED] +=
        reeve_sample_drop_forgotten(&daemon->sample, daemon->home.db);
    if (daemon->decision_log.file >= 0) {
        reeve_error error;
        bool written =
            reeve_decision_log_write(&daemon->decision_log, &daemon->sample, settings, &error);
        reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_DECISION_LOG, written, &error);
    }
    reeve_sample_store(&daemon->sample, daemon->home.db, settings);
    store_traffic(daemon);
    if (finish(daemon)) {
        daemon->stored_totals = daemon->totals;
    }
    return true;
}

static void save_learning(reeve_daemon *daemon, reeve_time now)
{
    reeve_learnt_save(&daemon->snapshot, daemon->home.db, daemon->trainer, now);
    daemon->save_has_failed = false;
    bool saved = finish(daemon);
    daemon->has_unsaved_learning = daemon->save_has_failed = !saved;
    daemon->save_due = reeve_clock_steady() + (saved ? SAVE_INTERVAL : SAVE_RETRY_AFTER);
    if (!saved) {
        reeve_snapshot_clear(&daemon->snapshot);
    }
}

void reeve_daemon_keep(reeve_daemon *daemon)
{
    reeve_time now = reeve_daemon_now(daemon);
    reeve_trainer_advance(daemon->trainer, now);
    if (daemon->bulletin.is_unsaved && begin(daemon)) {
        reeve_bulletin_save(&daemon->bulletin, daemon->home.db);
        daemon->bulletin.is_unsaved = !finish(daemon);
    }
    if (daemon->link.is_unsaved && begin(daemon)) {
        reeve_state_set_link(daemon->home.db, daemon->link.name, &daemon->link.inner);
        daemon->link.is_unsaved = !finish(daemon);
    }
    /* After a fault, a save that succeeds is also what clears it. */
    bool is_wanted =
        daemon->has_unsaved_learning || daemon->troubles.faults[REEVE_TROUBLE_STORE].text[0];
    /* An outcome that was stored after a snapshot that holds it would be learnt twice. */
    if (reeve_daemon_store_outcomes(daemon) && is_wanted &&
        reeve_clock_steady() >= daemon->save_due && begin(daemon)) {
        save_learning(daemon, now);
    }
}

void reeve_daemon_scrub(reeve_daemon *daemon)
{
    daemon->must_scrub = daemon->must_scrub && !reeve_db_scrub(daemon->home.db);
}

void reeve_daemon_expire(reeve_daemon *daemon)
{
    reeve_db *db = daemon->home.db;
    reeve_time now = reeve_clock_now();
    reeve_time retention = (reeve_time)daemon->config->retention_days * REEVE_DAY;
    reeve_time before = now - retention;
    reeve_error error;
    if (!reeve_decision_log_expire(&daemon->decision_log, now, retention, &error)) {
        reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_DECISION_LOG, false, &error);
    }
    reeve_db_begin(db, REEVE_DB_QUICK);
    int64_t addresses = reeve_outcomes_expire(db, before, now) + reeve_overrides_expire(db, now) +
                        reeve_actions_expire(db, before);
    reeve_traffic_expire(db, before, now);
    for (reeve_shelf shelf = 0; shelf < REEVE_SHELVES; shelf++) {
        reeve_outcomes_trim(db, shelf);
    }
    daemon->must_scrub |= finish(daemon) && addresses > 0;
    reeve_daemon_scrub(daemon);
}
