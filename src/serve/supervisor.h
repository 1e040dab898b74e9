/* The process that runs the private nginx and the daemon. Only src/serve includes this. */
#pragma once

#include "daemon/daemon.h"
#include "serve/nginx.h"
#include "serve/rescue.h"

typedef struct {
    reeve_time due, delay;
} reeve_restart;

typedef struct {
    const reeve_config_flags *flags;
    reeve_config *config;
    reeve_claim claim;
    bool claimed;
    reeve_workspace workspace;
    reeve_nginx nginx;
    reeve_child daemon;
    int signals;
    bool had_terminal, stopping, reload_wanted;

    /* tending.c */
    reeve_restart nginx_restart, daemon_restart;
    reeve_rescue rescue;
    reeve_start_cause cause; /* of the daemon's next start */
    reeve_time next_look;
    unsigned silent_looks, damaged_looks;
    bool daemon_is_ready, nginx_has_old_folders;
} reeve_supervisor;

/* The daemon writes this line when it is ready, and every second from then on. */
#define REEVE_ALIVE_LINE "alive"

#define REEVE_DAEMON_STOP_PATIENCE (10 * REEVE_SECOND) /* it saves what it has learnt */

/* Puts a removed state folder back first. */
REEVE_MUST_CHECK bool reeve_supervisor_start_daemon(reeve_supervisor *self, reeve_error *error);

/* Takes note of its line. */
void reeve_supervisor_hear_daemon(reeve_supervisor *self);

/* Replaces what has died, hangs or was removed. Call it at least once a second. */
void reeve_supervisor_tend(reeve_supervisor *self);
