/*
 * Rebuilds the request and response that the filter would have seen from a line of a log. What the
 * line leaves open is filled in as an honest client would have sent it.
 */
#pragma once

#include "filter/request.h"
#include "logs/entry.h"

enum {
    REEVE_EXCHANGE_HEADERS_MAX = 10
};

typedef struct {
    reeve_request request;
    reeve_response response;
    bool telling;                   /* whether the response may count for or against the client */
    bool shows_agent, shows_assets; /* whether the log has them at all */
    reeve_header headers[REEVE_EXCHANGE_HEADERS_MAX];
} reeve_exchange;

/* Remembers what lines before showed of the clients and the site. Release it with free(). */
typedef struct reeve_rebuilder reeve_rebuilder;
reeve_rebuilder *reeve_rebuilder_new(void);

/* Leaves the request's site to the caller. Valid as long as the entry, and until the next call. */
void reeve_exchange_rebuild(reeve_rebuilder *rebuilder, const reeve_entry *entry, reeve_time now,
                            reeve_exchange *exchange);
