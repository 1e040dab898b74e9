#include "admin/connections.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <sys/stat.h>

#include "system/clock.h"

#define CONNECTION_LIFETIME (10 * REEVE_SECOND)

enum {
    UNREAD_BYTES_MAX = 64 << 10, /* more than the longest request */
    LINES_MAX = 512              /* libevent spends over a hundred bytes on the shortest header */
};

static ino_t inode_of(int socket)
{
    struct stat status;
    return fstat(socket, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* libevent then sees the end of the stream, and frees the connection itself. */
static void end(reeve_connection *connection)
{
    if (connection->inode != 0 && connection->inode == inode_of(connection->socket)) {
        shutdown(connection->socket, SHUT_RDWR);
    }
    *connection = (reeve_connection){0};
}

static void note_newest(reeve_connections *connections)
{
    if (!connections->newest) {
        return;
    }
    reeve_connection *connection = &connections->open[connections->next++ % REEVE_CONNECTIONS_MAX];
    connection->socket = bufferevent_getfd(connections->newest);
    connection->inode = inode_of(connection->socket);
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

/* Without a descriptor to spare, libevent would try again at once, and log each failure. */
static void pause_until_tick(struct evconnlistener *listener, void *unused)
{
    (void)unused;
    evconnlistener_disable(listener);
}

static size_t count_new_lines(struct evbuffer *input, size_t added)
{
    size_t lines = 0;
    struct evbuffer_ptr at;
    evbuffer_ptr_set(input, &at, evbuffer_get_length(input) - added, EVBUFFER_PTR_SET);
    for (; (at = evbuffer_search(input, "\n", 1, &at)).pos >= 0; lines++) {
        evbuffer_ptr_set(input, &at, 1, EVBUFFER_PTR_ADD);
    }
    return lines;
}

/*
 * libevent limits neither the number of lines, nor the size line of a chunk, nor what follows a
 * request. An ended socket still yields what the kernel had queued, which is dropped.
 */
static void limit_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *user)
{
    reeve_connection *connection = user;
    if (change->n_added == 0) {
        return;
    }
    if (connection->input == input) {
        connection->lines += count_new_lines(input, change->n_added);
        if (connection->lines <= LINES_MAX && evbuffer_get_length(input) <= UNREAD_BYTES_MAX) {
            return;
        }
        end(connection);
    }
    evbuffer_drain(input, evbuffer_get_length(input));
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
        /* The newest replaces the oldest, so that idle connections cannot lock the operator out. */
        reeve_connection *connection =
            &connections->open[connections->next % REEVE_CONNECTIONS_MAX];
        struct evbuffer *input = bufferevent_get_input(connections->newest);
        end(connection);
        connection->input = input;
        connection->deadline = reeve_clock_steady() + CONNECTION_LIFETIME;
        evbuffer_add_cb(input, limit_input, connection);
        bufferevent_incref(connections->newest);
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
    evconnlistener_set_error_cb(connections->listener, pause_until_tick);
    evhttp_bind_listener(http, connections->listener);
}

void reeve_connections_tick(reeve_connections *connections)
{
    reeve_time now = reeve_clock_steady();
    for (size_t slot = 0; slot < REEVE_CONNECTIONS_MAX; slot++) {
        if (connections->open[slot].deadline <= now) {
            end(&connections->open[slot]);
        }
    }
    if (!connections->newest) {
        evconnlistener_enable(connections->listener);
    }
}

void reeve_connections_free(reeve_connections *connections)
{
    note_newest(connections);
    event_free(connections->accepted);
}
