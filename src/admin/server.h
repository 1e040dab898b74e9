/* The admin listener: health and metrics for anyone who can reach it, the rest for the token. */
#pragma once

#include <event2/event.h>

#include "admin/swarm.h"
#include "store/db.h"

typedef struct {
    struct event_base *events;
    int listener; /* borrowed, as is the token */
    const char *token;
    reeve_db *ledger;   /* the patrol's, or NULL */
    reeve_swarm *swarm; /* the demo's, or NULL */
    /* These first bring the daemon and its store up to date with each other. */
    json_t *(*status)(void *user, const char *site); /* an empty site stands for all */
    reeve_db *(*store)(void *user);
    void *user;
} reeve_admin_options;

typedef struct reeve_admin reeve_admin;

reeve_admin *reeve_admin_new(const reeve_admin_options *options);
void reeve_admin_free(reeve_admin *admin);

/* Call about once a second, to end connections that have had their time and notice a new token. */
void reeve_admin_tick(reeve_admin *admin);
