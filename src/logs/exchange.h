/*
 * Rebuilds the request and response that the filter would have seen from a line of a log. What the
 * line leaves open is filled in as an honest client would have sent it.
 */
#pragma once

#include "logs/clues.h"
#include "logs/lines.h"

enum {
    REEVE_EXCHANGE_HEADERS_MAX = 11
};

typedef struct {
    reeve_request request;
    reeve_response response;
    bool telling;                   /* whether the response may count for or against the client */
    bool shows_agent, shows_assets; /* whether the log has them at all */
    reeve_header headers[REEVE_EXCHANGE_HEADERS_MAX], location;
    uint32_t password;
} reeve_exchange;

/* Starts zeroed, but for the habits. */
typedef struct {
    reeve_habits *habits;
    char path[REEVE_LINE_MAX];
} reeve_rebuilder;

/* Leaves the request's site to the caller. Valid as long as the entry, and until the next call. */
void reeve_exchange_rebuild(reeve_rebuilder *rebuilder, const reeve_entry *entry, reeve_time now,
                            reeve_exchange *exchange);
