/*
 * Caps the number, age and input of the admin listener's connections. libevent's own time-out
 * starts again with every byte, and it has no cap on their number.
 */
#pragma once

#include <event2/http.h>
#include <event2/listener.h>
#include <sys/types.h>

#include "base/time.h"

enum {
    REEVE_CONNECTIONS_MAX = 64
};

typedef struct {
    const struct evbuffer *input; /* only compared, since libevent frees it; NULL if vacant */
    int socket;
    ino_t inode; /* tells the socket from a later one of the same number */
    reeve_time deadline;
    size_t lines;
} reeve_connection;

/* Starts zeroed, and must not be moved. */
typedef struct {
    struct evconnlistener *listener;
    struct bufferevent *newest; /* until its socket is known */
    struct event *accepted;
    size_t next;
    reeve_connection open[REEVE_CONNECTIONS_MAX];
} reeve_connections;

/* Has `http` accept from the listening socket, which stays the caller's. */
void reeve_connections_watch(reeve_connections *connections, struct event_base *events,
                             struct evhttp *http, int socket);

/* Call about once a second. */
void reeve_connections_tick(reeve_connections *connections);
void reeve_connections_free(reeve_connections *connections);
