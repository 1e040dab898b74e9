/* The state folder as the daemon holds it: the store, and the socket on which commands ask. */
#pragma once

#include <event2/event.h>

#include "daemon/claim.h"
#include "store/db.h"

typedef struct {
    /* Set by the caller. */
    const char *path;
    const reeve_claim *claim;
    struct event_base *events;
    json_t *(*answer)(void *user);
    void *user;
    reeve_db *ledger; /* the patrol's; may be NULL */

    int folder;
    reeve_db *db;
    bool follows_crash; /* the daemon before this one left its socket behind */
    struct evconnlistener *control;
} reeve_home;

/* Close it even if this fails. */
REEVE_MUST_CHECK bool reeve_home_open(reeve_home *home, reeve_error *error);

/* Whether the write-ahead log is too long, as it gets while another process keeps reading. */
bool reeve_home_log_is_overgrown(const reeve_home *home);

/* Whether the folder, the store or the ledger was removed. */
bool reeve_home_is_damaged(const reeve_home *home);

/* Makes again what was removed, with all that it held, and resumes a paused socket. */
REEVE_MUST_CHECK bool reeve_home_mend(reeve_home *home, reeve_error *error);

void reeve_home_close(reeve_home *home);
