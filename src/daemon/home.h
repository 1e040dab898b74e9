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

    int folder;
    reeve_db *db; /* replaced when the folder is mended */
    struct evconnlistener *control;
} reeve_home;

/* Close it even if this fails. */
REEVE_MUST_CHECK bool reeve_home_open(reeve_home *home, reeve_error *error);

/* If the folder or its store was removed, makes it again with all that the store held. */
REEVE_MUST_CHECK bool reeve_home_mend(reeve_home *home, reeve_error *error);

void reeve_home_close(reeve_home *home);
