/* The daemon: it learns from nginx's evidence, publishes the model and answers the operator. */
#pragma once

#include "config/config.h"
#include "daemon/claim.h"

typedef enum {
    REEVE_START_USUAL,
    REEVE_START_AFTER_HANG,    /* of the daemon before it */
    REEVE_START_AFTER_REMOVAL, /* of a store */
    REEVE_START_WITH_NEW_NGINX /* after a removal that took nginx's folders too */
} reeve_start_cause;

typedef struct {
    /* Borrowed for the whole run. */
    const reeve_config *config;
    const reeve_claim *claim;
    /*
     * Reads the configuration again on SIGHUP, with the flags applied; NULL and the error on
     * failure. The daemon frees the result. Without it, SIGHUP only reopens the decision log.
     */
    reeve_config *(*reload)(void *user, reeve_error *error);
    /* Called once, when the sockets listen and a model is in place, disk allowing. May be NULL. */
    void (*on_ready)(void *user);
    /* Called every second, to show that it is not stuck. If NULL, systemd's watchdog is told. */
    void (*on_beat)(void *user);
    void *user;
    reeve_start_cause cause; /* as far as a supervisor knows it */
    bool runs_nginx;         /* as `serve` does, so that the config's listeners are our own */
} reeve_daemon_options;

/*
 * Runs until SIGINT or SIGTERM, saves, and returns true. After on_ready, trouble goes to stderr and
 * to `portreeve status`; it is false only if it needs its supervisor to start it again. It unblocks
 * the signals that it handles. Root is given up for the claim's account, with the parent-death
 * signal kept.
 */
bool reeve_daemon_run(const reeve_daemon_options *options, reeve_error *error);
