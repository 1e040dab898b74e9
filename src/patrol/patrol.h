/*
 * The patrol, as the daemon sees it. It keeps a store and a runner process of its own. If there
 * never were components and no reload could add any, it starts neither.
 */
#pragma once

#include <event2/event.h>

#include "daemon/daemon.h"
#include "daemon/notifier.h"
#include "filter/trainer.h"
#include "patrol/digest.h"
#include "store/db.h"

typedef struct reeve_patrol reeve_patrol;

/*
 * Forks the runner, which keeps the caller's privileges and reads the config by `options->reload`.
 * Call it first: before root is given up, and before any secret is read. NULL on failure.
 */
reeve_patrol *reeve_patrol_open(const reeve_daemon_options *options, reeve_error *error);

/* Borrowed until the patrol is closed. */
typedef struct {
    struct event_base *events;
    reeve_notifier *notifier;
    reeve_trainer *trainer;
    reeve_db *(*store)(void *user); /* the filter's store, with every outcome so far in it */
    void *user;
} reeve_patrol_host;

/* Starts probing. */
void reeve_patrol_attach(reeve_patrol *patrol, const reeve_patrol_host *host);

/* Takes every outcome of the trainer. */
void reeve_patrol_observe(reeve_patrol *patrol, const reeve_outcome *outcome);

/* Has the runner read the config again, so that components join and leave. */
void reeve_patrol_reload(reeve_patrol *patrol);

bool reeve_patrol_has_lost_runner(const reeve_patrol *patrol);

/* Has the runner, which may still be root, make the state and link folders if they are gone. */
void reeve_patrol_ask_for_folders(reeve_patrol *patrol);

/* For report.h; NULL if there is no patrol. */
reeve_db *reeve_patrol_ledger(reeve_patrol *patrol);

/* Adds reeve_report_summary as `patrol`, if there are components, and extends `warnings`. */
void reeve_patrol_add_status(reeve_patrol *patrol, json_t *status);

/* What the fleet's other nodes need to know to divide the work; NULL while there is none. */
json_t *reeve_patrol_describe_share(reeve_patrol *patrol, const char *node, uint32_t seat);

/* The components that another node may have too. The share names it as `list`, by its digest. */
typedef struct {
    char *text;
    reeve_digest digest;
} reeve_patrol_list;

reeve_patrol_list reeve_patrol_get_list(const reeve_patrol *patrol);

/*
 * Takes an array of the other live nodes' shares, and their lists by digest. Ticks then follow the
 * fleet's clock, over which this node's has that lead.
 */
void reeve_patrol_meet_peers(reeve_patrol *patrol, json_t *shares, json_t *lists,
                             reeve_time clock_lead);

/* Nothing is known of the others any more, so it probes everything until it meets them again. */
void reeve_patrol_lose_peers(reeve_patrol *patrol);

/* Call it before the event base is freed. `patrol` may be NULL. */
void reeve_patrol_close(reeve_patrol *patrol);
