#include "admin/connections.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <sys/stat.h>

#include "system/clock.h"

#define CONNECTION_LIFETIME (10 * REEVE_SECOND)

enum {
    UNREAD_BYTES_MAX = 64 << 10 /* more than the longest request */
};

static ino_t inode_of(int socket)
{
    struct stat status;
    return fstat(socket, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* libevent then sees the end of the stream, and frees the connection itself. */
static void end(reeve_connections *connections, size_t slot)
{
    ino_t inode = connections->open[slot].inode;
    if (inode != 0 && inode == inode_of(connections->open[slot].socket)) {
        shutdown(connections->open[slot].socket, SHUT_RDWR);
    }
    connections->open[slot].inode = 0;
}

/* The newest replaces the oldest, so that idle connections cannot lock the operator out. */
static void note_newest(reeve_connections *connections)
{
    if (!connections->newest) {
        return;
    }
    size_t slot = connections->next++ % REEVE_CONNECTIONS_MAX;
    end(connections, slot);
    connections->open[slot].socket = bufferevent_getfd(connections->newest);
    connections->open[slot].inode = inode_of(connections->open[slot].socket);
    connections->open[slot].deadline = reeve_clock_steady() + CONNECTION_LIFETIME;
    bufferevent_decref(connections->newest);
    connections->newest = NULL;
}

static void on_accepted(evutil_socket_t unused, short what, void *user)
{
    (void)unused, (void)what;
    reeve_connections *connections = user;
    note_newest(connections);
    evconnlistener_enable(connections->listener);
}

/* libevent's limits cover neither the size line of a chunk nor what follows a request. */
static void limit_unread(struct evbuffer *input, const struct evbuffer_cb_info *change,
                         void *stream)
{
    if (change->n_added > 0 && evbuffer_get_length(input) > UNREAD_BYTES_MAX) {
        shutdown(bufferevent_getfd(stream), SHUT_RDWR);
    }
}

/* libevent sets the socket only after this returns. */
static struct bufferevent *make_stream(struct event_base *events, void *user)
{
    reeve_connections *connections = user;
    /* It would accept its whole backlog before it closed any, and run out of descriptors. */
    evconnlistener_disable(connections->listener);
    event_active(connections->accepted, 0, 0);
    connections->newest = bufferevent_socket_new(events, -1, BEV_OPT_CLOSE_ON_FREE);
    if (connections->newest) {
        bufferevent_incref(connections->newest);
        evbuffer_add_cb(bufferevent_get_input(connections->newest), limit_unread,
                        connections->newest);
    }
    return connections->newest;
}

void reeve_connections_watch(reeve_connections *connections, struct event_base *events,
                             struct evhttp *http, int socket)
{
    connections->accepted = event_new(events, -1, 0, on_accepted, connections);
    evhttp_set_bevcb(http, make_stream, connections);
    connections->listener =
        evconnlistener_new(events, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, socket);
    evhttp_bind_listener(http, connections->listener);
}

void reeve_connections_end_overdue(reeve_connections *connections)
{
    reeve_time now = reeve_clock_steady();
    for (size_t slot = 0; slot < REEVE_CONNECTIONS_MAX; slot++) {
        if (connections->open[slot].deadline <= now) {
            end(connections, slot);
        }
    }
}

void reeve_connections_free(reeve_connections *connections)
{
    note_newest(connections);
    event_free(connections->accepted);
}
