/* Finds, configures and runs the private nginx. */
#pragma once

#include "serve/child.h"
#include "serve/nginx_log.h"
#include "serve/workspace.h"

typedef struct {
    reeve_workspace *workspace;
    const char *program, *module;
    /* Files in memory: one on disk could be changed by a user with fewer rights than nginx. */
    int config_file, trial_file, pid_file;
    reeve_child master;
    reeve_child predecessor; /* kept for its lifeline; it is reaped as an orphan is */
    reeve_nginx_log log;
} reeve_nginx;

#define REEVE_NGINX_NONE \
    ((reeve_nginx){.master = REEVE_CHILD_NONE, .predecessor = REEVE_CHILD_NONE})

/* Finds the program and the module, and checks that their versions match. */
REEVE_MUST_CHECK bool reeve_nginx_find(reeve_nginx *nginx, const reeve_config *config,
                                       reeve_workspace *workspace, reeve_error *error);

/* Writes the config that the next start or reload will read. */
REEVE_MUST_CHECK bool reeve_nginx_configure(reeve_nginx *nginx, const reeve_config *config,
                                            reeve_error *error);

/* Has nginx test what `config` would give, and leaves a running nginx alone. */
REEVE_MUST_CHECK bool reeve_nginx_test(reeve_nginx *nginx, const reeve_config *config,
                                       reeve_error *error);

/* Returns once nginx is starting its workers. */
REEVE_MUST_CHECK bool reeve_nginx_start(reeve_nginx *nginx, reeve_error *error);

/* Returns once nginx has read the config, which must not be written again before that. */
void reeve_nginx_reload(reeve_nginx *nginx);

/* Starts another on the same ports, and has this one finish its requests and go. */
REEVE_MUST_CHECK bool reeve_nginx_replace(reeve_nginx *nginx, reeve_error *error);

/* Passes on what nginx has logged so far. */
void reeve_nginx_relay_log(reeve_nginx *nginx);

/* Gives requests under way a moment to finish. */
void reeve_nginx_stop(reeve_nginx *nginx);
