/* The running daemon, and the jobs into which its work is split. Only src/daemon includes this. */
#pragma once

#include "admin/server.h"
#include "daemon/bulletin.h"
#include "daemon/counters.h"
#include "daemon/crawlers.h"
#include "daemon/daemon.h"
#include "daemon/decision_log.h"
#include "daemon/home.h"
#include "daemon/link.h"
#include "daemon/sample.h"
#include "filter/model.h"
#include "fleet/fleet.h"
#include "patrol/patrol.h"
#include "store/overrides.h"
#include "store/snapshot.h"

enum {
    REEVE_ALARMS_MAX = 1024
};

/* The totals at two earlier moments: what was counted since the older one happened lately. */
typedef struct {
    reeve_totals older, newer;
} reeve_lately;

typedef struct {
    const reeve_daemon_options *options;
    const reeve_config *config;
    reeve_config *reloaded; /* `config`, once the daemon owns it */
    struct event_base *events;
    reeve_time started, started_steady;
    reeve_time clock_offset;
    reeve_troubles troubles;
    reeve_totals totals;
    reeve_lately lately;
    reeve_time last_evidence;
    reeve_time heard_steady;  /* when nginx last sent anything; 0 if it has not yet */
    uint64_t observed, acted; /* a bit for each of the latest reports, by nginx's own mode */

    reeve_home home;
    reeve_link link;
    reeve_admin *admin;
    reeve_swarm *swarm;
    reeve_crawlers *crawlers;
    reeve_notifier *notifier;
    reeve_bulletin bulletin;
    reeve_patrol *patrol;
    bool needs_new_runner;
    reeve_fleet *fleet; /* NULL for a single node */

    /* learning.c */
    void *trainer_memory;
    reeve_trainer *trainer;
    reeve_merged_rules merged;
    size_t ruled_networks;   /* how many precede the verified crawlers */
    int64_t last_action;     /* the newest that is in the rules */
    reeve_time rules_expire; /* when the next override does */
    bool must_publish;
    reeve_time published, published_steady;
    size_t model_size;
    reeve_alarm alarms[REEVE_ALARMS_MAX];

    /* keeping.c */
    reeve_sample sample;
    reeve_snapshot snapshot;
    reeve_totals stored_totals;
    bool has_unsaved_learning, save_has_failed;
    reeve_time save_due;     /* on the steady clock; 0 for at once */
    reeve_time locked_since; /* by another process; 0 if the store was last found free */
    bool must_scrub;         /* addresses were deleted, and may linger in the write-ahead log */
    reeve_decision_log decision_log;
} reeve_daemon;

/* learning.c: evidence and the operator's orders in, the model out. */
REEVE_MUST_CHECK bool reeve_daemon_start_learning(reeve_daemon *daemon, reeve_error *error);
void reeve_daemon_take_batch(const reeve_batch *batch, void *user); /* the daemon */
void reeve_daemon_take_echoes(const reeve_echo_batch *batch, void *user);
REEVE_MUST_CHECK bool reeve_daemon_merge_rules(reeve_daemon *daemon, const reeve_rules *base,
                                               reeve_error *error);
void reeve_daemon_follow_orders(reeve_daemon *daemon);
void reeve_daemon_learn(reeve_daemon *daemon);
void reeve_daemon_publish(reeve_daemon *daemon);
size_t reeve_daemon_list_alarms(reeve_daemon *daemon);

/* keeping.c: what goes into the store, and out of it again. None writes unless there is news. */
bool reeve_daemon_store_outcomes(reeve_daemon *daemon); /* false if they wait for a lock */
void reeve_daemon_keep(reeve_daemon *daemon); /* also saves the learning, if that is due */
void reeve_daemon_expire(reeve_daemon *daemon);
void reeve_daemon_scrub(reeve_daemon *daemon); /* if it must */

/* reloading.c */
void reeve_daemon_adopt_config(reeve_daemon *daemon, const reeve_config *config);
REEVE_MUST_CHECK bool reeve_daemon_open_decision_log(reeve_daemon *daemon, reeve_error *error);
void reeve_daemon_reload(reeve_daemon *daemon);

/* mending.c: notices what has happened to the files and the clock, and puts it right. */
void reeve_daemon_tell_of_start(reeve_daemon *daemon);
void reeve_daemon_mend_files(reeve_daemon *daemon);

/* The date, once the trainer has followed any step of the clock. */
reeve_time reeve_daemon_now(reeve_daemon *daemon);

/* status.c: unless `site` is empty, the mode and the alarms are that site's. */
json_t *reeve_daemon_status(reeve_daemon *daemon, const char *site);
