/*
 * The sockets and folders that the private nginx works with. The supervisor opens them and nginx
 * inherits them, so a restart refuses no connection. nginx names a folder /proc/self/fd/N, which is
 * short, needs no quoting, and lets an unprivileged worker into a folder below a private one.
 */
#pragma once

#include "config/config.h"
#include "system/account.h"

typedef struct {
    reeve_endpoint endpoint; /* with the port really bound */
    int socket;
    bool redirects;
} reeve_listener;

typedef struct {
    const char *root; /* as configured */
    int folder;
} reeve_pinned_root;

typedef struct {
    reeve_pool pool;
    REEVE_LIST(int) inherited; /* every descriptor below */
    REEVE_LIST(reeve_listener) listeners;
    REEVE_LIST(reeve_pinned_root) pinned_roots;
    int link, temporary, demo;
    reeve_account workers;
    const char *worker_user, *worker_group; /* NULL unless started as root */
} reeve_workspace;

/* Binds the ports. A `trial`, made only to test nginx's config, takes free ones on loopback. */
REEVE_MUST_CHECK bool reeve_workspace_listen(reeve_workspace *workspace, const reeve_config *config,
                                             bool trial, reeve_error *error);

/*
 * nginx's workers run as the state's owner. If that account has no name, which nginx
 * needs, they run as nobody.
 */
REEVE_MUST_CHECK bool reeve_workspace_choose_workers(reeve_workspace *workspace,
                                                     const reeve_account *owner,
                                                     reeve_error *error);

/* Opens the folders, which it creates in `state`. */
REEVE_MUST_CHECK bool reeve_workspace_furnish(reeve_workspace *workspace, const char *state,
                                              const reeve_account *owner, reeve_error *error);

/* Whether any was removed. Furnishing it again then reaches only an nginx that starts later. */
bool reeve_workspace_has_lost_folders(const reeve_workspace *workspace);

/* Makes each root readable for the workers. Once nginx is `running`, it can only check that. */
REEVE_MUST_CHECK bool reeve_workspace_admit_roots(reeve_workspace *workspace,
                                                  const reeve_config *config, bool running,
                                                  reeve_error *error);

/* The descriptor through which workers reach a root; -1 if they go by its path. */
int reeve_workspace_pinned_root(const reeve_workspace *workspace, const char *root);

/* Closed with the workspace, and open in nginx. Returns `descriptor`, which may be -1. */
int reeve_workspace_keep(reeve_workspace *workspace, int descriptor);

/* Closes every descriptor but `spared`, which may be -1. */
void reeve_workspace_close(reeve_workspace *workspace, int spared);
