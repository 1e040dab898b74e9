/* Forward-confirmed reverse lookups, through c-ares on the daemon's loop. */
#pragma once

#include <event2/event.h>

#include "config/config.h"

typedef enum {
    REEVE_LOOKUP_CONFIRMED,
    REEVE_LOOKUP_REFUTED,
    REEVE_LOOKUP_FAILED, /* DNS gave no answer either way */
    REEVE_LOOKUP_CANCELLED
} reeve_lookup_result;

typedef struct reeve_resolver reeve_resolver;

/* It stays in place until `done` is called, which may be at once. */
typedef struct reeve_lookup {
    reeve_address address;
    const reeve_texts *domains;
    void (*done)(struct reeve_lookup *lookup, reeve_lookup_result result);
    reeve_resolver *resolver;
} reeve_lookup;

/* A `server` with port 0 stands for the system's. NULL on failure. */
reeve_resolver *reeve_resolver_new(struct event_base *events, const reeve_endpoint *server,
                                   reeve_error *error);

/* Cancels the lookups under way. */
void reeve_resolver_free(reeve_resolver *resolver);

void reeve_resolver_confirm(reeve_resolver *resolver, reeve_lookup *lookup);

/* Whether /etc/resolv.conf has changed, which c-ares reads only once. */
bool reeve_resolver_is_outdated(const reeve_resolver *resolver);

/* Call a few times a second while lookups are under way, for their time-outs. */
void reeve_resolver_tick(reeve_resolver *resolver);
